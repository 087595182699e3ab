//! The checkpoint file, which holds all that a running controller has learned.

use std::io::{self, Read, Write};
use std::path::Path;

use klift_core::{Checkpoint, Supervisor};
use serde::{Deserialize, Serialize};

use crate::input::open_text;
use crate::{Error, Output};

/// The version of the checkpoint file that this release writes, and the newest that it reads.
pub const CHECKPOINT_VERSION: u64 = 1;
const FORMAT_NAME: &str = "klift-checkpoint";
/// More than the state of the largest dictionary at the largest rank.
const MAX_FILE_BYTES: u64 = 1 << 28;

/// Writes the state of a controller that learns to a file, atomically.
pub fn save_checkpoint(supervisor: &mut Supervisor, path: &Path) -> Result<(), Error> {
    let saved = Saved::capture(supervisor, &[])?;
    Output::new(path, &[""; 0])?.write(|writer| saved.write(writer))
}

/// Continues, bit for bit, from a file of [`save_checkpoint`] or of `klift control`.
///
/// A file that is damaged, newer, or from another set-up is refused, and then nothing changes.
pub fn resume_checkpoint(supervisor: &mut Supervisor, path: &Path) -> Result<(), Error> {
    resume(supervisor, path).map(drop)
}

/// Resumes, and returns the label of the episode that was under way.
pub(crate) fn resume(supervisor: &mut Supervisor, path: &Path) -> Result<String, Error> {
    let mut json = Vec::new();
    let read = open_text(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut json);
    read.map_err(|error| Error::reading(path, error))?;
    let refuse = |problem| Error::Content { place: path.display().to_string(), problem };
    let Saved { episode, parts, .. } = Saved::parse(&json).map_err(refuse)?;
    supervisor.resume(&Checkpoint { parts }).map_err(|error| refuse(error.to_string()))?;
    Ok(episode)
}

/// What every version of the file has. It is read first, and alone.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    format: String,
    version: u64,
}

/// The file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Saved {
    format: String,
    version: u64,
    digest: u64,
    /// The pipe's label of the episode, so that a change of episode is seen across a restart.
    episode: String,
    parts: Vec<(String, Vec<u64>)>,
}

impl Saved {
    pub(crate) fn capture(supervisor: &mut Supervisor, episode: &[u8]) -> Result<Self, Error> {
        let saved = Self {
            format: FORMAT_NAME.to_owned(),
            version: CHECKPOINT_VERSION,
            digest: 0,
            episode: String::from_utf8_lossy(episode).into_owned(),
            parts: supervisor.checkpoint()?.parts,
        };
        Ok(Self { digest: saved.content_digest(), ..saved })
    }

    pub(crate) fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer(&mut *writer, self)?;
        writeln!(writer)
    }

    fn parse(json: &[u8]) -> Result<Self, String> {
        if json.len() as u64 > MAX_FILE_BYTES {
            return Err(damaged(format_args!("it is over {MAX_FILE_BYTES} bytes long")));
        }
        match serde_json::from_slice(json).map_err(damaged)? {
            Header { format, .. } if format != FORMAT_NAME => {
                Err(damaged(format_args!("its format is `{format}`")))
            }
            Header { version: 0, .. } => Err(damaged("its version is 0")),
            Header { version: CHECKPOINT_VERSION, .. } => {
                let saved: Self = serde_json::from_slice(json).map_err(damaged)?;
                let is_intact = saved.digest == saved.content_digest();
                is_intact.then_some(saved).ok_or_else(|| damaged("its digest does not match"))
            }
            Header { version, .. } => Err(format!(
                "this checkpoint has version {version}, and this klift reads up to version \
                 {CHECKPOINT_VERSION}; use a newer klift"
            )),
        }
    }

    /// Covers the names and the label as well as the numbers.
    fn content_digest(&self) -> u64 {
        let letters = |text: &str| text.bytes().map(u64::from).collect::<Vec<_>>();
        let words = self.parts.iter().flat_map(|(name, words)| [letters(name), words.clone()]);
        let words = words.chain([letters(&self.episode)]);
        Checkpoint { parts: words.map(|words| (String::new(), words)).collect() }.digest()
    }
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!(
        "this is no checkpoint, or a damaged one ({cause}); restore it from a copy, or name another \
         file to start afresh"
    )
}
