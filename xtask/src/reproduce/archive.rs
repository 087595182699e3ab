//! The recorded results: `docs/results.md`, and the records in `docs/results/` that it is made from.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use klift_report::escape_markdown;

use super::record::Record;
use super::summary::{GUIDE, scoreboard};
use super::write;
use crate::Result;
use crate::experiment::Experiment;

const PAGE: &str = "results.md";
const RECORDS: &str = "results/";
/// A section that a Python script writes, since it needs simulators from PyPI.
const SIMULATORS: &str = "results/simulators.md";
const QUICK_RECORDS: &str = "results/quick/";

pub(super) struct Archive<'a> {
    pub(super) docs: &'a Path,
    pub(super) experiments: &'a [Experiment],
}

impl Archive<'_> {
    fn folder(&self, quick: bool) -> PathBuf {
        self.docs.join(if quick { QUICK_RECORDS } else { RECORDS })
    }

    fn recorded(&self, name: &str, quick: bool) -> Result<Option<Record>> {
        let path = self.folder(quick).join(format!("{name}.json"));
        let parse = |json: String| serde_json::from_str(&json);
        let damaged = |error| format!("{} is damaged: {error}", path.display()).into();
        read(&path)?.map(parse).transpose().map_err(damaged)
    }

    /// Records a run, and writes the page again. A quick run is kept only for checking.
    pub(super) fn update(&self, record: &Record) -> Result {
        record.write_json(&self.folder(record.quick))?;
        if !record.quick {
            record.write_figures(&self.folder(false))?;
        }
        write(&self.docs.join(PAGE), &self.page()?)
    }

    /// One complaint for each way in which a run departs from its record.
    pub(super) fn drift(&self, record: &Record) -> Result<Vec<String>> {
        let name = &record.name;
        let Some(recorded) = self.recorded(name, record.quick)? else {
            return Ok(vec![format!("{name} has no record of a run of this size")]);
        };
        let places = |record: &Record| record.cells().map(|(place, _)| place).collect::<Vec<_>>();
        if places(record) != places(&recorded) {
            return Ok(vec![format!("{name} has other tables, rows or columns than its record")]);
        }
        let pairs = record.cells().zip(recorded.cells());
        let trains = self.experiments.iter().any(|known| known.name == name && known.trains);
        let repeats = !trains || record.machine == recorded.machine;
        let drifted = pairs.filter(|((_, now), (_, then))| {
            now.has_lost_target_of(then) || repeats && now.has_drifted_from(then)
        });
        Ok(drifted
            .map(|((place, now), (_, then))| {
                format!("{name}, {place} was {}, and is now {}", then.text, now.text)
            })
            .collect())
    }

    /// A complaint if the page does not say what the records do.
    pub(super) fn staleness(&self) -> Result<Option<String>> {
        let (path, expected) = (self.docs.join(PAGE), self.page()?);
        let is_current = read(&path)?.is_some_and(|page| page.lines().eq(expected.lines()));
        Ok((!is_current).then(|| format!("{} does not match its records", path.display())))
    }

    fn page(&self) -> Result<String> {
        let recorded = |experiment: &Experiment| self.recorded(experiment.name, false).transpose();
        let records: Vec<Record> =
            self.experiments.iter().filter_map(recorded).collect::<Result<_>>()?;
        let link = |record: &Record| {
            format!("- [{0}](#{0}): {1}\n", record.name, escape_markdown(&record.title))
        };
        let mut page = format!(
            "# Results\n\n`cargo xtask reproduce --update` writes this page: see \
             [reproducing](reproducing.md). {GUIDE}\n\n{}\n{}",
            records.iter().map(link).collect::<String>(),
            scoreboard(&records).to_markdown()
        );
        page.extend(records.iter().map(|record| format!("\n{}", record.to_markdown(RECORDS))));
        page.extend(read(&self.docs.join(SIMULATORS))?.map(|section| format!("\n{section}")));
        Ok(page)
    }
}

/// A file's text, if there is such a file.
fn read(path: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot read {}: {error}", path.display()).into()),
    }
}
