//! `cargo xtask conformance`: runs public test suites, and fails on any miss.
//!
//! A suite is a function from a file or folder to its measured cases, and one line of `SUITES`.

mod logs;
mod qp;
mod riccati;

use std::io::Write;
use std::path::{Path, PathBuf};

use klift_core::Matrix;
use klift_report::{Cell, Table};
use serde::de::DeserializeOwned;

use crate::Result;

const SUITES: &[Suite] = &[
    Suite { name: "DAREX", path: "riccati/darex.json", run: riccati::run },
    Suite { name: "MPC QPs", path: "qp/mpc.json", run: qp::run },
    Suite { name: "Maros-Meszaros QPs", path: "qp/maros_meszaros.json", run: qp::run },
    Suite { name: "Real logs", path: "logs", run: logs::run },
];

/// The command's arguments.
#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// The folder that holds the suites, such as riccati/darex.json and qp/mpc.json
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Show every case, and not only each suite's worst and those that miss
    #[arg(long)]
    all: bool,
    /// Run only the suites in these subfolders, such as logs or riccati,qp
    #[arg(long, value_name = "FOLDERS", value_delimiter = ',', value_parser = ["riccati", "qp", "logs"])]
    only: Vec<String>,
}

struct Suite {
    name: &'static str,
    /// Where its data are, within the folder.
    path: &'static str,
    run: fn(&Path) -> Result<Vec<Case>>,
}

/// One problem of a suite, with what was measured on it or why nothing could be.
struct Case {
    name: String,
    checks: Result<Vec<Check>>,
}

/// A measured figure, and the most that it may be.
struct Check {
    what: &'static str,
    value: f64,
    limit: f64,
}

impl Case {
    fn passes(&self) -> bool {
        self.checks.as_ref().is_ok_and(|checks| checks.iter().all(Check::passes))
    }
}

impl Check {
    /// NaN does not.
    fn passes(&self) -> bool {
        self.value <= self.limit
    }
}

/// Runs every suite to the end. It fails if a case misses, or a suite is absent or empty.
pub fn run(options: &Options, terminal: &mut dyn Write) -> Result {
    let mut misses = 0;
    let is_wanted = |suite: &&Suite| {
        options.only.is_empty() || options.only.iter().any(|only| suite.path.starts_with(only))
    };
    for suite in SUITES.iter().filter(is_wanted) {
        let path = options.folder.join(suite.path);
        let cases = (suite.run)(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        if cases.is_empty() {
            return Err(format!("{} holds no cases", path.display()).into());
        }
        misses += cases.iter().filter(|case| !case.passes()).count();
        writeln!(terminal, "{}", tabulate(suite.name, &cases, options.all).to_terminal())?;
    }
    if misses == 0 { Ok(()) } else { Err(format!("cases that missed: {misses}").into()) }
}

fn tabulate(suite: &str, cases: &[Case], all: bool) -> Table {
    let passed = cases.iter().filter(|case| case.passes()).count();
    let title = format!("{suite}: {passed} of {} pass", cases.len());
    let mut table = Table::new(title, ["Case", "Measure", "Value", "Limit", "Verdict"]);
    let checks = || cases.iter().flat_map(|case| case.checks.iter().flatten());
    let worst = |what: &str| {
        let alike = checks().filter(|check| check.what == what);
        alike.max_by(|a, b| (a.value / a.limit).total_cmp(&(b.value / b.limit)))
    };
    for case in cases {
        if let Err(error) = &case.checks {
            table.row([&case.name, &error.to_string(), "", "", "MISS"].map(Cell::from));
        }
        for check in case.checks.iter().flatten() {
            let is_worst = worst(check.what).is_some_and(|worst| std::ptr::eq(worst, check));
            if all || is_worst || !check.passes() {
                let (value, limit) =
                    (format!("{:.2e}", check.value), format!("{:.2e}", check.limit));
                let verdict = if check.passes() { "ok" } else { "MISS" };
                table.row([&case.name, check.what, &value, &limit, verdict].map(Cell::from));
            }
        }
    }
    table
}

/// Reads the list `problems` of a JSON file.
fn read_problems<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    #[derive(serde::Deserialize)]
    struct File<T> {
        problems: Vec<T>,
    }

    Ok(serde_json::from_slice::<File<T>>(&std::fs::read(path)?)?.problems)
}

/// A matrix, as JSON holds it: a list of rows.
#[derive(serde::Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>")]
struct Rows(Matrix);

impl TryFrom<Vec<Vec<f64>>> for Rows {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<f64>>) -> std::result::Result<Self, Self::Error> {
        let is_rectangle = rows.iter().all(|row| row.len() == rows[0].len());
        is_rectangle.then(|| Self(Matrix::from_rows(&rows))).ok_or("rows differ in length")
    }
}
