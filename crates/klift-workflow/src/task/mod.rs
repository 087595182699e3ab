//! The task file, and its way to a running controller.

mod doubts;
mod guard;
mod resolve;
mod section;
mod setup;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::input::open_text;
pub use guard::Requested;
pub(crate) use section::Section;
pub use setup::Setup;

/// Far more than any task needs, since references and grids live in files of their own.
const MAX_TASK_BYTES: u64 = 16 << 20;

/// What a task file holds. It deserialises from any tree with the same keys, such as a dict.
///
/// Keys are checked by [`set_up`](Self::set_up) and its siblings, since which of them exist
/// depends on the controller and the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TaskFile {
    table: toml::Table,
    /// The file, which other paths are relative to.
    #[serde(skip)]
    path: Option<PathBuf>,
    /// The TOML, to find a key's line in.
    #[serde(skip)]
    text: String,
}

impl TaskFile {
    /// Reads a TOML file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let read = open_text(path)?.take(MAX_TASK_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Error::reading(path, error))? as u64 > MAX_TASK_BYTES {
            let problem = format!("it is over {MAX_TASK_BYTES} bytes long, so it is no task file");
            return Err(Error::Content { place: path.display().to_string(), problem });
        }
        Self::new(String::from_utf8_lossy(&bytes).into_owned(), Some(path.to_owned()))
    }

    fn new(text: String, path: Option<PathBuf>) -> Result<Self, Error> {
        let mut file = Self { table: toml::Table::new(), path, text };
        file.table = file.text.parse().map_err(|error: toml::de::Error| {
            let problem =
                format!("this is not valid TOML: {}", error.message().replace('\n', ", "));
            file.error_at(error.span().map(|span| span.start), problem)
        })?;
        Ok(file)
    }

    /// The file itself and the files that it names, none of which a job may overwrite.
    pub fn files(&self) -> Vec<PathBuf> {
        let (mut files, mut values) =
            (Vec::from_iter(self.path.clone()), Vec::from_iter(self.table.values()));
        while let Some(value) = values.pop() {
            files
                .extend(value.as_str().map(|name| self.locate(name)).filter(|path| path.is_file()));
            values.extend(value.as_array().into_iter().flatten());
            values.extend(value.as_table().into_iter().flat_map(toml::Table::values));
        }
        files
    }

    /// Where a path in the task points.
    fn locate(&self, name: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name)
    }

    /// An error at this byte of the TOML.
    fn error_at(&self, offset: Option<usize>, problem: impl ToString) -> Error {
        let mut place =
            self.path.as_ref().map_or("the task".to_owned(), |path| path.display().to_string());
        if let Some(before) = offset.and_then(|offset| self.text.get(..offset)) {
            place += &format!(", line {}", 1 + before.matches('\n').count());
        }
        Error::Content { place, problem: problem.to_string() }
    }
}

impl FromStr for TaskFile {
    type Err = Error;

    /// Parses TOML, whose paths are relative to the working directory.
    fn from_str(text: &str) -> Result<Self, Error> {
        Self::new(text.to_owned(), None)
    }
}
