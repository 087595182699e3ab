//! The progress bar. It draws on standard error, and only if that is a terminal.

use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use klift_workflow::{Progress, ProgressHook};

const REDRAW: Duration = Duration::from_millis(100);

/// Runs a job under a bar, which is gone by the time that anything else is printed.
pub(crate) fn with_bar<T>(job: impl FnOnce(ProgressHook) -> T) -> T {
    let bar = ProgressBar::new_spinner();
    if bar.is_hidden() {
        return job(&klift_workflow::no_progress);
    }
    bar.enable_steady_tick(REDRAW);
    let result = job(&|progress| {
        show(&bar, progress);
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    result
}

fn show(bar: &ProgressBar, Progress { stage, done, total }: Progress) {
    if bar.message() != stage {
        let template = match total {
            Some(_) => "{msg} {wide_bar} {percent}% {elapsed}",
            None => "{msg} {spinner} {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are constants"));
        bar.set_message(stage.to_owned());
    }
    bar.set_length(total.unwrap_or(u64::MAX));
    bar.set_position(done);
}
