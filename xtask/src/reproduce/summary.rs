//! The run as a whole: its scoreboard, and `index.html`.

use klift_report::{Cell, Page, Table, Tone};

use super::record::Record;
use crate::experiment::Verdict;

/// How to read the tables.
pub(super) const GUIDE: &str = "Beneath a value stands the paper's, where there is one, with a \
    verdict: matched (within 10%, or two standard errors up to 50%), better, worse, not comparable, \
    or not reproducible, with the reason in a note. A target is klift's own. A spread is the \
    standard deviation over seeds.";
const QUICK_WARNING: &str = "This is a quick run, with few seeds and short episodes. Verdicts and targets are for the full run.";

/// How many targets were met, of how many.
fn targets(records: &[Record]) -> Cell {
    let cells = records.iter().flat_map(Record::cells);
    let met: Vec<bool> = cells.filter_map(|(_, cell)| Some(cell.target.as_ref()?.met)).collect();
    match (met.iter().filter(|&&met| met).count(), met.len()) {
        (_, 0) => "–".into(),
        (met, all) => {
            Cell::new(format!("{met}/{all}"), if met == all { Tone::Good } else { Tone::Bad })
        }
    }
}

fn verdicts(records: &[Record], verdict: Verdict) -> Cell {
    let papers = records.iter().flat_map(Record::cells).filter_map(|(_, cell)| cell.paper.as_ref());
    match papers.filter(|paper| paper.verdict == verdict).count() {
        0 => "–".into(),
        count => Cell::new(count.to_string(), verdict.tone()),
    }
}

/// A sentence for each target that was missed.
fn misses(record: &Record) -> impl Iterator<Item = String> {
    record.cells().filter_map(|(place, cell)| {
        let wanted = &cell.target.as_ref().filter(|target| !target.met)?.text;
        Some(format!("MISSED: {}, {place} is {}, against {wanted}.", record.name, cell.text))
    })
}

/// One row per experiment, with every failure and missed target named beneath.
pub(super) fn scoreboard(records: &[Record]) -> Table {
    let columns = ["experiment"].into_iter().chain(Verdict::ALL.map(Verdict::as_str));
    let mut table = Table::new("Verdicts and targets", columns.chain(["targets met"]));
    for record in records {
        let one = std::slice::from_ref(record);
        let mut name = Cell::from(&record.name);
        if let Some(failure) = &record.failure {
            name = name.remark("failed", Tone::Bad);
            table.note(format!("FAILED: {}: {failure}", record.name));
        }
        let counts = Verdict::ALL.map(|verdict| verdicts(one, verdict));
        table.row([name].into_iter().chain(counts).chain([targets(one)]));
        for miss in misses(record) {
            table.note(miss);
        }
    }
    if records.iter().any(|record| record.quick) {
        table.note(QUICK_WARNING);
    }
    table
}

pub(super) fn index_page(records: &[Record]) -> String {
    let mut page = Page::new("klift: the papers, reproduced");
    let seconds: f64 = records.iter().map(|record| record.seconds).sum();
    let machine = records.first().map_or("", |record| &record.machine);
    let threads = rayon::current_num_threads();
    page.paragraph(&format!(
        "Every value was computed in this run, which took {seconds:.0} s on {threads} threads of \
         {machine}. {GUIDE}"
    ));
    let counts = Verdict::ALL.map(|verdict| (verdict.as_str(), verdicts(records, verdict)));
    page.facts(counts.into_iter().chain([("targets met", targets(records))]));
    page.heading("Summary").table(&scoreboard(records));
    for record in records {
        page.heading(&record.name).paragraph(&format!("{}.", record.title));
        if let Some(failure) = &record.failure {
            page.notice(Tone::Bad, &format!("Failed: {failure}"));
        }
        for miss in misses(record) {
            page.notice(Tone::Bad, &miss);
        }
        for table in &record.tables {
            page.table(&table.to_report());
        }
        for figure in record.figures() {
            page.figure(figure);
        }
    }
    page.to_html()
}
