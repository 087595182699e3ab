//! Keeping a checkpoint up to date while a pipe is served.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

use klift_core::Supervisor;

use crate::checkpoint::{Saved, resume};
use crate::{Error, Output};

/// The seconds of the machine's time between saves, unless another interval is asked for.
pub const DEFAULT_SAVE_INTERVAL: f64 = 60.0;

/// A checkpoint file that [`serve`](crate::serve) saves to, at intervals and at its end.
#[derive(Clone, Debug)]
pub struct Autosave {
    output: Output,
    /// The ticks between saves.
    interval: u64,
    /// The label of the episode that was under way, if a run was resumed.
    resumed: Option<String>,
}

impl Autosave {
    /// Resumes `supervisor` from the file at `path` if there is one, so that no run ever replaces
    /// what it has not taken up. `interval` is in seconds, and the file may be none of the `inputs`.
    pub fn open(
        supervisor: &mut Supervisor,
        path: &Path,
        interval: f64,
        inputs: &[PathBuf],
    ) -> Result<Self, Error> {
        if interval.is_nan() || interval <= 0.0 {
            let why = format!("must be a positive number of seconds, not {interval}");
            return Err(klift_core::Error::invalid("the time between saves", why).into());
        }
        supervisor.checkpoint()?;
        let output = Output::new(path, inputs)?;
        if !output.is_file() {
            let why = "is a stream, and a checkpoint needs a file";
            return Err(klift_core::Error::invalid(path.display().to_string(), why).into());
        }
        let exists = path.try_exists().map_err(|error| Error::reading(path, error))?;
        Ok(Self {
            output,
            interval: (interval / supervisor.task().signals.dt).round().max(1.0) as u64,
            resumed: exists.then(|| resume(supervisor, path)).transpose()?,
        })
    }

    /// Whether the file was there, and the supervisor continues from it.
    pub fn is_resumed(&self) -> bool {
        self.resumed.is_some()
    }

    pub(crate) fn episode(&self) -> &str {
        self.resumed.as_deref().unwrap_or_default()
    }

    /// Starts the thread that writes, so that no answer waits for the disk.
    pub(crate) fn start(&self) -> Saver<'_> {
        let ((states, queue), (failed, failures)) = (sync_channel::<Saved>(1), channel());
        let output = self.output.clone();
        let writer = thread::spawn(move || {
            for saved in queue {
                if let Err(error) = output.write(|writer| saved.write(writer)) {
                    failed.send(error).ok();
                }
            }
        });
        Saver { autosave: self, states, failures, writer, ticks: 0, has_warned: false }
    }
}

/// An [`Autosave`] at work.
pub(crate) struct Saver<'a> {
    autosave: &'a Autosave,
    states: SyncSender<Saved>,
    failures: Receiver<Error>,
    writer: JoinHandle<()>,
    ticks: u64,
    has_warned: bool,
}

impl Saver<'_> {
    /// Counts a tick that has been answered. A failed save draws one warning and stops nothing,
    /// since the machine still needs its inputs.
    pub(crate) fn tick(
        &mut self,
        supervisor: &mut Supervisor,
        episode: &[u8],
        warn: &mut dyn FnMut(String),
    ) -> Result<(), Error> {
        self.ticks += 1;
        if self.ticks.is_multiple_of(self.autosave.interval) {
            // A disk that is still busy with earlier states misses this one.
            self.states.try_send(Saved::capture(supervisor, episode)?).ok();
        }
        if let Ok(error) = self.failures.try_recv()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format!("{error}; control goes on, and so do the attempts to save"));
        }
        Ok(())
    }

    /// Saves the last state, once the earlier ones are out of its way.
    pub(crate) fn finish(self, supervisor: &mut Supervisor, episode: &[u8]) -> Result<(), Error> {
        drop(self.states);
        self.writer.join().ok();
        let saved = Saved::capture(supervisor, episode)?;
        self.autosave.output.write(|writer| saved.write(writer))
    }
}
