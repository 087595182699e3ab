//! Opening logs and models, and reporting progress.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use klift_data::{Frame, Source};
use klift_model::Model;

use crate::Error;

/// The path that stands for standard input or output.
pub(crate) const STANDARD_STREAM: &str = "-";

/// How far one stage of a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress<'a> {
    /// What is being done, such as "reading run.csv".
    pub stage: &'a str,
    /// The work done, in the stage's own unit.
    pub done: u64,
    /// The work in all, if it is known.
    pub total: Option<u64>,
}

/// Hears of progress, and may stop the job with [`Error::Interrupted`].
pub type ProgressHook<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// A [`ProgressHook`] that ignores what it hears.
pub fn no_progress(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Tells the hook, and fails if it says to stop.
pub(crate) fn report(hook: ProgressHook, progress: Progress) -> Result<(), Error> {
    hook(progress).continue_value().ok_or(Error::Interrupted)
}

/// Reads a model file.
pub fn load_model(path: &Path) -> Result<Model, Error> {
    Model::read(open_text(path)?).map_err(|error| match error {
        klift_model::Error::Io(error) => Error::reading(path, error),
        _ => Error::Content { place: path.display().to_string(), problem: error.to_string() },
    })
}

/// Opens a file as UTF-8, whatever byte-order mark an editor has given it.
pub(crate) fn open_text(path: &Path) -> Result<impl Read, Error> {
    let file = File::open(path).map_err(|error| Error::reading(path, error))?;
    Ok(DecodeReaderBytesBuilder::new().build(file))
}

/// A log to read. Any path converts to one.
#[derive(Clone, Copy, Debug)]
pub enum LogSource<'a> {
    /// A file, or standard input for `-`.
    File(&'a Path),
    /// What messages call some columns in memory, and the columns.
    Frame(&'a str, &'a Frame),
}

impl<'a, P: AsRef<Path> + ?Sized> From<&'a P> for LogSource<'a> {
    fn from(path: &'a P) -> Self {
        Self::File(path.as_ref())
    }
}

/// Opens a log, and gives `read` its name and its table.
pub(crate) fn read_log<'a, T>(
    log: impl Into<LogSource<'a>>,
    hook: ProgressHook,
    read: impl FnOnce(&str, Source) -> Result<T, klift_data::Error>,
) -> Result<T, Error> {
    let path = match log.into() {
        LogSource::File(path) => path,
        LogSource::Frame(name, frame) => return Ok(read(name, frame.into())?),
    };
    let (name, total, bytes): (_, _, Box<dyn Read>) = if path == STANDARD_STREAM {
        ("standard input".to_owned(), None, Box::new(io::stdin().lock()))
    } else {
        let file = File::open(path).map_err(|error| Error::reading(path, error))?;
        let total = file.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        (path.display().to_string(), total, Box::new(file))
    };
    let progress = Progress { stage: &format!("reading {name}"), done: 0, total };
    let mut watched = Watched { bytes, progress, hook, stopped: false };
    let result = read(&name, (&mut watched).into());
    if watched.stopped { Err(Error::Interrupted) } else { Ok(result?) }
}

/// A reader that reports the bytes that pass.
struct Watched<'a> {
    bytes: Box<dyn Read>,
    progress: Progress<'a>,
    hook: ProgressHook<'a>,
    stopped: bool,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.progress.done += length as u64;
        self.stopped |= (self.hook)(self.progress).is_break();
        if self.stopped { Err(io::Error::other(Error::Interrupted)) } else { Ok(length) }
    }
}
