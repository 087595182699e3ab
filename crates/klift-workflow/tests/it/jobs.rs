//! What jobs offer beyond the command line.

use std::assert_matches;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use klift_data::Layout;
use klift_fit::Settings;
use klift_workflow::{Error, Progress, fit_logs};

#[test]
fn the_progress_hook_sees_the_bytes_and_can_stop_the_job() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!("x,u\n{}", "1,2\n".repeat(100_000));
    std::fs::write(&file, &text).unwrap();
    let seen = AtomicU64::new(0);
    let stop_halfway = |Progress { done, total, .. }: Progress| {
        seen.store(done, Ordering::Relaxed);
        if 2 * done < total.unwrap() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let layout = Layout { dt: Some(1.0), ..Layout::new(["x"], ["u"]) };
    let result = fit_logs(&[&file], &layout, &Settings::default(), &stop_halfway);
    assert_matches!(result, Err(Error::Interrupted));
    assert!((text.len() / 2..text.len()).contains(&(seen.into_inner() as usize)));
}
