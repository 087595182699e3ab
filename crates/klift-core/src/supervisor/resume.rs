//! Saving a supervisor with its controller, and resuming from there.

use super::Supervisor;
use crate::{Archive, Checkpoint, Error};

impl Supervisor {
    /// Everything that later ticks depend on. Fails if the controller cannot be saved.
    pub fn checkpoint(&mut self) -> Result<Checkpoint, Error> {
        let mut supported = false;
        let checkpoint = Checkpoint::capture(|archive| supported = self.archive(archive));
        if supported {
            return Ok(checkpoint);
        }
        Err(Error::invalid("this controller", "cannot be saved; only one that learns needs to be"))
    }

    /// Continues, bit for bit, from where a supervisor that was built like this one was saved.
    /// A checkpoint from another set-up is refused, and then nothing changes.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        self.checkpoint()?;
        checkpoint.restore(|archive| _ = self.archive(archive))
    }

    fn archive(&mut self, archive: &mut Archive) -> bool {
        let signals = &self.task.signals;
        let names = signals.state_names().chain(signals.drive_names());
        let letters = names.flat_map(|name| name.bytes().chain([0])).map(f64::from);
        archive.setup("signals", letters.chain([signals.dt]));
        self.targets.archive(&self.task, archive);
        self.history.archive(archive);
        self.clock.archive(archive);
        archive.numbers("previous drive", &mut self.drive);
        // Every bound on an input follows from these, so no checkpoint may leave them not finite.
        if !self.drive.iter().all(|value| value.is_finite()) {
            self.drive.fill(0.0);
            self.reset_drive();
        }
        archive.count("faults", &mut self.faults, usize::MAX);
        archive.flag("started", &mut self.started);
        self.controller.archive(archive)
    }
}
