//! A dictionary of one's own: the one term that Van der Pol's oscillator has beyond its state.

use klift::lift::{Family, Features, Function, Spec};
use klift::prelude::*;

struct NonlinearDamping;

impl Features for NonlinearDamping {
    fn name(&self) -> String {
        "nonlinear-damping".into()
    }

    fn arguments(&self) -> Vec<String> {
        vec!["x1".into(), "x2".into()]
    }

    fn features(&self) -> Vec<String> {
        vec!["x1^2*x2".into()]
    }

    #[inline(always)]
    fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
        features[0] = arguments[0].square() * arguments[1];
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (plant, function) = (plants::VanDerPol::default(), Function::new(NonlinearDamping));
    let log = plant.excitation().record(&plant, 0)?;
    let fit_with = |lift: Spec| {
        let (form, lift, delays) = (Some(Form::Relifted), Some(lift), Some(0));
        fit(&plant.signals(), &log, &fit::Settings { form, lift, delays, ..Default::default() })
    };
    let plain = fit_with(Spec::default())?.model;
    let lifted = fit_with(Spec::default().with(Family::Function(function.clone())))?.model;

    let unseen = plant.excitation().record(&plant, 1)?;
    let worst_error = |model: &Model| -> Result<f64, klift::model::Error> {
        Ok((&model.predict(&unseen[0], 1)? - unseen[0].states()).max_abs())
    };
    let (before, after) = (worst_error(&plain)?, worst_error(&lifted)?);
    println!("worst error over a second: {before:.3} without the feature, {after:.3} with it");
    assert!(after < before / 3.0);

    // The file names the code, so loading must be given it again.
    let mut file = Vec::new();
    lifted.write(&mut file)?;
    assert_eq!(Model::read_with(&file[..], &[function])?, lifted);
    Ok(())
}
