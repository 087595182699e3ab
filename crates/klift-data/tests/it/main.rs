//! Tests of reading and writing logs.

mod episodes;
mod frames;
mod mutations;
mod refusals;
mod spellings;
mod tables;
mod time;

use klift_data::{Error, Layout, Log, LogReader};

/// The state `x` and the input `u`, with the time in `t`.
fn timed() -> Layout {
    Layout { time: Some("t".into()), ..Layout::new(["x"], ["u"]) }
}

/// The state `x` and the input `u`, a second apart.
fn untimed() -> Layout {
    Layout { dt: Some(1.0), ..Layout::new(["x"], ["u"]) }
}

fn read_all(layout: Layout, tables: &[&[u8]]) -> Result<Log, Error> {
    let mut reader = LogReader::new(layout)?;
    tables.iter().try_for_each(|table| reader.read("log.csv", *table))?;
    reader.finish()
}

#[track_caller]
fn read(layout: Layout, text: &str) -> Log {
    read_all(layout, &[text.as_bytes()]).unwrap_or_else(|error| panic!("{error}, in\n{text}"))
}

/// Each episode's states.
fn states(log: &Log) -> Vec<&[f64]> {
    log.episodes.iter().map(|episode| episode.states().as_slice()).collect()
}

#[track_caller]
fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}

#[track_caller]
fn assert_refused(layout: Layout, text: &str, parts: &[&str]) {
    assert_mentions(read_all(layout, &[text.as_bytes()]).unwrap_err(), parts);
}
