//! Saving a running controller, and putting it back bit for bit.

use crate::Error;

/// Everything that changes while a controller runs, as named lists of 64-bit words.
///
/// It holds no set-up: it is restored into a controller that was built as the saved one was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    /// The parts in the order in which they were shown. A number is stored as its bits.
    pub parts: Vec<(String, Vec<u64>)>,
}

impl Checkpoint {
    /// Records what `show` shows to the archive.
    pub fn capture(show: impl FnOnce(&mut Archive)) -> Self {
        let mut checkpoint = Self::default();
        show(&mut Archive(Mode::Save(&mut checkpoint)));
        checkpoint
    }

    /// Overwrites what `show` shows to the archive. If the parts do not match, nothing changes.
    pub fn restore(&self, mut show: impl FnMut(&mut Archive)) -> Result<(), Error> {
        let before = Self::capture(&mut show);
        self.overwrite(&mut show).or_else(|error| before.overwrite(&mut show).and(Err(error)))
    }

    /// The size of the saved state.
    pub fn bytes(&self) -> usize {
        self.parts.iter().map(|(_, words)| size_of_val(words.as_slice())).sum()
    }

    /// A 64-bit FNV-1a hash of every word, by which a file can show that it is undamaged.
    pub fn digest(&self) -> u64 {
        digest(self.parts.iter().flat_map(|(_, words)| words).copied())
    }

    fn overwrite(&self, show: impl FnOnce(&mut Archive)) -> Result<(), Error> {
        let mut archive = Archive(Mode::Restore { parts: self.parts.iter(), mismatch: None });
        show(&mut archive);
        let Mode::Restore { mut parts, mismatch } = archive.0 else { return Ok(()) };
        let Some(name) = mismatch.or(parts.next().map(|(name, _)| name.as_str())) else {
            return Ok(());
        };
        let why = format!(
            "was saved from another set-up (the first difference is in its {name}); \
             resume with the model and settings that it was saved with, or start afresh"
        );
        Err(Error::invalid("the checkpoint", why))
    }
}

/// Reads or overwrites the state that it is shown.
///
/// A type lists its state once, in a method `archive(&mut self, &mut Archive)`, and that one list
/// serves saving and restoring alike.
pub struct Archive<'a>(Mode<'a>);

enum Mode<'a> {
    Save(&'a mut Checkpoint),
    Restore { parts: std::slice::Iter<'a, (String, Vec<u64>)>, mismatch: Option<&'static str> },
}

impl Archive<'_> {
    /// Some numbers. Their count belongs to the set-up.
    pub fn numbers(&mut self, name: &'static str, values: &mut [f64]) {
        let words = values.iter().map(|value| value.to_bits()).collect();
        if let Some(saved) = self.exchange(name, words, |_, _| true) {
            values.iter_mut().zip(saved).for_each(|(value, &word)| *value = f64::from_bits(word));
        }
    }

    /// One number.
    pub fn number(&mut self, name: &'static str, value: &mut f64) {
        self.numbers(name, std::slice::from_mut(value));
    }

    /// A count, which is never restored to more than `max`.
    pub fn count(&mut self, name: &'static str, value: &mut usize, max: usize) {
        let words = vec![*value as u64];
        if let Some(saved) = self.exchange(name, words, |_, saved| saved[0] <= max as u64) {
            *value = saved[0] as usize;
        }
    }

    /// A yes or no.
    pub fn flag(&mut self, name: &'static str, value: &mut bool) {
        let mut count = usize::from(*value);
        self.count(name, &mut count, 1);
        *value = count == 1;
    }

    /// Set-up that the state depends on, of which only a [digest](Checkpoint::digest) is kept.
    /// Restoring fails unless it is the same.
    pub fn setup(&mut self, name: &'static str, values: impl IntoIterator<Item = f64>) {
        let words = vec![digest(values.into_iter().map(f64::to_bits))];
        self.exchange(name, words, |own, saved| own == saved);
    }

    /// Saves `words`, or returns the saved ones if they fit.
    fn exchange(
        &mut self,
        name: &'static str,
        words: Vec<u64>,
        fits: impl Fn(&[u64], &[u64]) -> bool,
    ) -> Option<&[u64]> {
        match &mut self.0 {
            Mode::Save(checkpoint) => checkpoint.parts.push((name.to_owned(), words)),
            Mode::Restore { mismatch: Some(_), .. } => {}
            Mode::Restore { parts, mismatch } => match parts.next() {
                Some((saved_name, saved))
                    if saved_name == name && saved.len() == words.len() && fits(&words, saved) =>
                {
                    return Some(saved);
                }
                _ => *mismatch = Some(name),
            },
        }
        None
    }
}

fn digest(words: impl Iterator<Item = u64>) -> u64 {
    const OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let bytes = words.flat_map(u64::to_le_bytes);
    bytes.fold(OFFSET, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}
