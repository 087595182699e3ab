//! `cargo xtask manual`: runs the commands in the README and the docs, as a reader would type them.
//!
//! Each page starts in a fresh folder that holds only `plants/tasks`, and its blocks run in order:
//!
//! - An `sh` block is a script, with `klift` on the path.
//! - A `toml` or `csv` block whose first line is `# NAME.toml` or `# NAME.csv` is written to that file.
//! - Commands that build or install need the checkout, and so must stand in a script in `.ci`.
//! - A `rust` block must be among the umbrella crate's doctests.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

const CHECKOUT_COMMANDS: [&str; 2] = ["cargo ", "pip "];
/// The words that say which such command it is, as in `cargo xtask reproduce`.
const NAMING_WORDS: usize = 3;
const DOCTESTS: &str = "crates/klift/src/manual.rs";
const TASKS: &str = "plants/tasks";

/// The command's arguments.
#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// The folder that holds the klift program
    #[arg(value_name = "DIR")]
    programs: PathBuf,
}

/// Runs the command.
pub fn run(options: &Options, terminal: &mut dyn Write) -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let scripts = files_under(&root.join(".ci"))?.into_iter().map(fs::read_to_string);
    let checker = Checker {
        programs: options.programs.canonicalize()?,
        ci: scripts.collect::<std::io::Result<_>>()?,
        root,
    };
    let mut pages = vec![checker.root.join("README.md")];
    pages.extend(files_under(&checker.root.join("docs"))?);
    let mut failures = Vec::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let name = page.strip_prefix(&checker.root)?.display().to_string();
        match checker.check(&name, &fs::read_to_string(page)?) {
            Ok(()) => writeln!(terminal, "ok {name}")?,
            Err(error) => failures.push(format!("{name}: {error}")),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

struct Checker {
    root: PathBuf,
    programs: PathBuf,
    /// The text of the scripts in `.ci`.
    ci: String,
}

impl Checker {
    fn check(&self, name: &str, page: &str) -> Result {
        let folder = tempfile::tempdir()?;
        fs::create_dir_all(folder.path().join(TASKS))?;
        for task in files_under(&self.root.join(TASKS))? {
            fs::copy(&task, folder.path().join(task.strip_prefix(&self.root)?))?;
        }
        for block in page.split("\n```").skip(1).step_by(2) {
            let (language, text) = block.split_once('\n').unwrap_or_default();
            let file = text.lines().next().and_then(|line| line.strip_prefix("# "));
            match (language, file.filter(|file| file.ends_with(&format!(".{language}")))) {
                (_, Some(file)) => fs::write(folder.path().join(file), format!("{text}\n"))?,
                ("sh", _) => self.run_script(text, folder.path())?,
                ("rust" | "rust,no_run", _)
                    if !fs::read_to_string(self.root.join(DOCTESTS))?.contains(name) =>
                {
                    return Err(format!("it holds Rust, but {DOCTESTS} does not name it").into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn run_script(&self, text: &str, folder: &Path) -> Result {
        let needs_checkout = |line: &&str| CHECKOUT_COMMANDS.iter().any(|it| line.starts_with(it));
        let (in_checkout, script): (Vec<&str>, Vec<&str>) = text.lines().partition(needs_checkout);
        for line in in_checkout {
            let words: Vec<&str> = line.split_whitespace().take(NAMING_WORDS).collect();
            if !self.ci.contains(&words.join(" ")) {
                return Err(format!("no script in .ci runs `{line}`").into());
            }
        }
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = [self.programs.clone()].into_iter().chain(std::env::split_paths(&inherited));
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", &script.join("\n")]).current_dir(folder);
        let output =
            shell.env("PATH", std::env::join_paths(folders)?).stdin(Stdio::null()).output()?;
        if output.status.success() {
            return Ok(());
        }
        Err(format!("this failed:\n{text}\n{}", String::from_utf8_lossy(&output.stderr)).into())
    }
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
