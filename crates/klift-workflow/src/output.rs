//! The one way in which a file is written.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::input::STANDARD_STREAM;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

const STANDARD_OUTPUT: [&str; 4] = [STANDARD_STREAM, "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

/// Paths of files that are already open, which a rename would cut loose from their writer.
const OPEN_FILES: [&str; 3] = ["/dev/stderr", "/dev/fd", "/proc"];

/// Where a result goes. Make it before the work starts, so that a bad path fails at once.
///
/// A file is replaced atomically and synced: after a failure or a crash it is the old file or the
/// new one. It keeps its permissions, and a symbolic link keeps pointing at it. Standard output,
/// devices and pipes are written in place.
#[derive(Clone, Debug)]
pub struct Output {
    name: String,
    target: Target,
}

#[derive(Clone, Debug, PartialEq)]
enum Target {
    Standard,
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    /// Standard output.
    pub fn standard() -> Self {
        Self { name: "standard output".to_owned(), target: Target::Standard }
    }

    /// The file at `path`, or standard output for `-`. Refuses to replace any of the job's `inputs`.
    pub fn new(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Self, Error> {
        if STANDARD_OUTPUT.iter().any(|name| path == *name) {
            return Ok(Self::standard());
        }
        let name = path.display().to_string();
        let target = Target::of(path).map_err(|error| Error::writing(&name, error))?;
        if let Target::File(file) = &target
            && inputs.iter().any(|input| is_file(input.as_ref(), file))
        {
            let why = "is also an input, and would be lost; choose another name for the output";
            return Err(klift_core::Error::invalid(name, why).into());
        }
        Ok(Self { name, target })
    }

    /// Whether this is standard output, which then has no room for anything else.
    pub fn is_standard(&self) -> bool {
        matches!(self.target, Target::Standard)
    }

    /// Whether this is a file, and no stream.
    pub(crate) fn is_file(&self) -> bool {
        matches!(self.target, Target::File(_))
    }

    /// Refuses to go where another result of the same job goes, since one of them would be lost.
    pub fn check_apart_from(&self, other: &Self) -> Result<(), Error> {
        if self.target != other.target || matches!(self.target, Target::Stream(_)) {
            return Ok(());
        }
        let why = "is asked to hold two results; give each a file of its own";
        Err(klift_core::Error::invalid(&self.name, why).into())
    }

    /// Writes what `content` produces. If that fails, an existing file stays as it was.
    pub fn write(
        &self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        let written = match &self.target {
            Target::Standard => write_buffered(io::stdout().lock(), content),
            Target::Stream(path) => File::options()
                .append(true)
                .open(path)
                .and_then(|stream| write_buffered(stream, content)),
            Target::File(path) => replace(path, content),
        };
        written.map_err(|error| Error::writing(&self.name, error))
    }
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir)
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder; name a file"));
        }
        if existing.is_some_and(|file| !file.is_file())
            || OPEN_FILES.iter().any(|open| path.starts_with(open))
        {
            return Ok(Self::Stream(path.to_owned()));
        }
        // The file that a link points at need not exist yet, so `canonicalize` cannot find it.
        let mut file = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&file) else { break };
            file.set_file_name(target);
        }
        let (folder, name) =
            file.parent().zip(file.file_name()).ok_or(ErrorKind::InvalidFilename)?;
        let folder = folder.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
            _ => error,
        })?;
        tempfile::tempfile_in(&folder)?;
        Ok(Self::File(folder.join(name)))
    }
}

/// Whether reading `input` reads the file with this canonical path.
fn is_file(input: &Path, file: &Path) -> bool {
    let input = if input == STANDARD_STREAM { Path::new("/dev/stdin") } else { input };
    input.canonicalize().is_ok_and(|input| input == file)
}

fn write_buffered(
    writer: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    content(&mut writer)?;
    writer.flush()
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // Created like any other file, since a temporary file's own permissions are its owner's alone.
    let temporary =
        tempfile::Builder::new().prefix(".klift").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(path) {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    write_buffered(temporary.as_file(), content)?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    // The new file is in place by now, and some file systems cannot sync a folder.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(())
}
