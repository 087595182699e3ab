//! From logs to the least-squares model of one given shape.

use klift_data::Layout;
use klift_fit::{Fitted, Settings, Structure, least_squares};
use klift_model::Model;

use super::fit::read_logs;
use crate::{Error, LogSource, ProgressHook};

/// Fits the shape that `settings` give in one pass, and returns the model with its warnings.
///
/// Nothing is chosen, refined or validated, and the model carries no tube or gain criterion.
pub fn least_squares_logs<'a>(
    logs: impl IntoIterator<Item: Into<LogSource<'a>>>,
    layout: &Layout,
    settings: &Settings,
    hook: ProgressHook,
) -> Result<(Model, Vec<String>), Error> {
    let structure = given_structure(settings)?;
    let (log, columns) = read_logs(logs, layout, hook)?;
    let Fitted { model, report } = least_squares(&log.signals, &log.episodes, &structure)?;
    let mut warnings = log.warnings.messages();
    warnings.extend(report.warnings.iter().map(ToString::to_string));
    Ok((model.with_columns(columns), warnings))
}

fn given_structure(settings: &Settings) -> Result<Structure, klift_core::Error> {
    let refuse = |why| Err(klift_core::Error::invalid("a fit without validation", why));
    let (Some(form), Some(lift), Some(delays)) = (settings.form, &settings.lift, settings.delays)
    else {
        return refuse("cannot choose a shape; give the form, the lift and the delays");
    };
    if lift.is_deep() || settings.rank.is_some() || settings.horizon.is_some() {
        return refuse("is plain least squares, and takes no deep lift, rank or horizon");
    }
    let default = Structure::new(form);
    Ok(Structure {
        lift: lift.clone(),
        input_lift: settings.input_lift.unwrap_or(default.input_lift),
        delays,
        ridge: settings.ridge.unwrap_or(default.ridge),
        seed: settings.seed,
        ..default
    })
}
