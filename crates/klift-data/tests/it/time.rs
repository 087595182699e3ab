//! Sample times, gaps and dates.

use klift_data::{Layout, Log};

use crate::{assert_mentions, assert_refused, read, read_all, timed};

fn table(header: &str, stamps: impl IntoIterator<Item: ToString>) -> String {
    let rows = stamps.into_iter().map(|stamp| format!("{};1;0\n", stamp.to_string()));
    format!("{header}\n{}", rows.collect::<String>())
}

fn stamped(stamps: impl IntoIterator<Item: ToString>) -> Log {
    read(timed(), &table("t;x;u", stamps))
}

fn lengths(log: &Log) -> Vec<usize> {
    log.episodes.iter().map(|episode| episode.len()).collect()
}

#[test]
fn the_sample_time_survives_rounding_jitter_and_a_large_offset() {
    let ticks = || (0..1000).map(f64::from);
    assert_eq!(stamped(ticks().map(|k| k * 0.05)).signals.dt, 0.05);
    assert_eq!(stamped(ticks().map(|k| 1.7e9 + k * 0.01)).signals.dt, 0.01);
    let jittery = stamped(ticks().map(|k| 0.02 * (k + 0.1 * (k * k).sin())));
    assert_eq!((jittery.signals.dt, lengths(&jittery)), (0.02, vec![1000]));
    let rounded = stamped(ticks().map(|k| format!("{:.3}", k / 610.35)));
    assert!((rounded.signals.dt * 610.35 - 1.0).abs() < 2e-3, "{}", rounded.signals.dt);
}

#[test]
fn a_step_over_one_and_a_half_medians_or_not_forward_splits() {
    let log = stamped([0.0, 1.0, 2.0, 3.4, 4.4, 6.0, 7.0, 7.0, 8.0, 0.0, 1.0]);
    assert_eq!(lengths(&log), [5, 2, 2, 2]);
    assert_mentions(&log.warnings.messages()[0], &["line 7", "gap of 1.6"]);
}

#[test]
fn a_unit_in_the_header_scales_the_time() {
    let dt = |time: &str, header| {
        read(Layout { time: Some(time.into()), ..timed() }, &table(header, [0, 20, 40])).signals.dt
    };
    assert_eq!(dt("t", "t [ms];x;u"), 0.02);
    assert_eq!(dt("t", "t;x;u\nmin;m;V"), 1200.0);
    assert_eq!(dt("time_us", "time_us;x;u"), 2e-5);
    assert_eq!(dt("h", "h;x;u"), 20.0, "a bare name is no unit");
}

#[test]
fn unix_time_shows_its_unit_and_so_does_a_count_of_days() {
    for scale in [1_u64, 1000, 1_000_000] {
        assert_eq!(
            stamped([0, 20, 40].map(|ms| (1_700_000_000_000 + ms) * scale)).signals.dt,
            0.02
        );
    }
    let ticks = || (0..500).map(f64::from);
    for (seconds, digits) in [(0.05, 10), (1.0, 8), (7.0, 10), (60.0, 5), (3600.0, 6)] {
        let log =
            stamped(ticks().map(|k| format!("{:.digits$}", 45_355.5 + k * seconds / 86_400.0)));
        assert_eq!(log.signals.dt, seconds);
        assert_mentions(&log.warnings.messages()[0], &["count of days"]);
    }
    for rate in [1.0, 10.0, 30.0, 50.0, 60.0, 100.0, 120.0, 200.0, 500.0, 1e3, 2e3, 1e4, 2e4] {
        let since_midnight = stamped(ticks().map(|k| 45_355.5 + k / rate));
        assert!((since_midnight.signals.dt * rate - 1.0).abs() < 1e-6, "{rate}");
        assert!(since_midnight.warnings.messages().is_empty());
    }
    let film = table("t;x;u", ticks().map(|k| 45_355.5 + k / 24.0));
    assert!(read(Layout { dt: Some(1.0 / 24.0), ..timed() }, &film).warnings.messages().is_empty());
}

#[test]
fn dates_give_steps_across_midnight_and_summer_time() {
    for stamps in [
        ["2024-01-31T23:59:58", "2024-02-01T00:00:00", "2024-02-01T00:00:02"],
        ["2024-03-31 01:59:58+01:00", "2024-03-31 03:00:00+02:00", "2024-03-31 01:00:02Z"],
        ["31.01.2024 23:59:58.5", "01.02.2024 00:00:00.5", "01.02.2024 00:00:02.5"],
        ["01/02/2024 23:59:58", "02/02/2024 00:00:00", "02/02/2024 00:00:02"],
        ["1/2/24 11:59:58 PM", "1/3/24 12:00:00 AM", "1/3/24 12:00:02 AM"],
        ["2024/01/31 23:59:58", "2024/02/01 00:00:00", "2024/02/01 00:00:02"],
        ["23:59:58", "0:00:00", "0:00:02"],
    ] {
        let log = stamped(stamps);
        assert_eq!((log.signals.dt, lengths(&log)), (2.0, vec![3]), "{stamps:?}");
    }
}

#[test]
fn a_time_column_that_gives_no_sample_time_is_refused() {
    let refused = |stamps: &[&str], parts| assert_refused(timed(), &table("t;x;u", stamps), parts);
    refused(&["3", "2", "1"], &["backwards"]);
    refused(&["1", "1", "1", "2", "2", "2"], &["repeat", "--dt"]);
    refused(&["0", "noon"], &["line 3", "`noon` is not a time"]);
    refused(&["0"], &["too few rows"]);
}

#[test]
fn logs_at_two_rates_are_refused() {
    let (slow, fast) = (table("t;x;u", [0, 2, 4]), table("t;x;u", [0, 1, 2]));
    assert_mentions(
        read_all(timed(), &[slow.as_bytes(), fast.as_bytes()]).unwrap_err(),
        &["1 s", "2 s"],
    );
}
