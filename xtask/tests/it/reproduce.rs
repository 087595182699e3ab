use std::path::Path;

use clap::Parser;
use klift_report::Figure;
use xtask::Result;
use xtask::experiment::{Cell, Context, Experiment, Judge, Outcome, Table};
use xtask::reproduce::{self, Options};

/// An error of this many millimetres, and a timing.
fn measure<const ERROR: u32, const TIME: u32>(_: &Context) -> Result<Outcome> {
    let error = Cell::value(ERROR.into()).unit("mm").paper(50.0, Judge::Same("Unlike plants."));
    let mut table = Table::new("Tracking", ["model", "error", "tick"]);
    table.row("bilinear", [error.at_most(103.0), Cell::value(TIME.into()).timing()]);
    Ok(Outcome::default().table(table).figure("paths", Figure::new("Paths")))
}

const GOOD: Experiment = Experiment::new("good", "A good one", measure::<100, 1>);

/// What the command printed, and its error.
fn command(folder: &Path, arguments: &str, experiments: &[Experiment]) -> (String, Option<String>) {
    let folder = folder.to_str().unwrap();
    let places = ["reproduce", "--out", folder, "--docs", folder];
    let options = Options::parse_from(places.into_iter().chain(arguments.split_whitespace()));
    let mut terminal = Vec::new();
    let error = reproduce::run(&options, experiments, &mut terminal).err();
    (String::from_utf8(terminal).unwrap(), error.map(|error| error.to_string()))
}

#[test]
fn failures_are_reported_and_the_rest_finish() {
    let folder = tempfile::tempdir().unwrap();
    let experiments = [
        Experiment::new("errs", "", |_| Err("no data".into())),
        Experiment::new("panics", "", |context| {
            context.seeds("", 4, |seed| Ok([0][seed as usize])).map(|_| Outcome::default())
        }),
        GOOD,
    ];
    let (terminal, error) = command(folder.path(), "", &experiments);
    let error = error.unwrap();
    assert!(error.contains("errs failed: no data") && error.contains("panics failed: it panicked"));
    let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
    for text in [terminal, read("good.md"), read("index.html")] {
        let expected =
            ["paper 50 mm: not reproducible (1)", "(1) Unlike", "≤ 103 mm: met", "1.000 †"];
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
    }
    assert!(
        read("good.json").contains("\"value\": 100.0") && read("errs.json").contains("no data")
    );
    assert!(read("good-paths.svg").contains("Paths") && read("index.html").contains("no data"));
}

#[test]
fn an_unknown_name_lists_the_valid_ones_and_runs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (terminal, error) = command(folder.path(), "good god", &[GOOD]);
    assert!(terminal.is_empty() && error.unwrap().contains("(valid: good)"));
    assert_eq!(command(folder.path(), "--list", &[GOOD]), ("good  A good one\n".to_owned(), None));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn check_finds_drift_a_lost_target_and_an_edited_page_but_ignores_timings() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments, run| {
        command(folder.path(), arguments, &[Experiment::new("good", "A good one", run)]).1
    };
    assert!(run("--check", measure::<100, 1>).unwrap().contains("no record"));
    assert_eq!(run("--update", measure::<100, 1>), None);
    assert!(run("--update", |_| Err("broken".into())).is_some());
    assert_eq!(run("--check", measure::<102, 9>), None);
    assert!(run("--check", measure::<90, 1>).unwrap().contains("was 100 mm, and is now 90.0 mm"));
    assert!(run("--check", measure::<104, 1>).is_some());
    assert!(run("--check", |_| Ok(Outcome::default())).unwrap().contains("other tables"));
    assert_eq!(run("--quick --update", measure::<50, 1>), None);
    assert_eq!(run("--quick --check", measure::<50, 1>), None);

    let page = folder.path().join("results.md");
    let text = std::fs::read_to_string(&page).unwrap();
    assert!(text.contains("100 mm") && text.contains("(results/good-paths.svg)"));
    std::fs::write(&page, text.replace("100 mm", "10 mm")).unwrap();
    assert!(run("--check", measure::<100, 1>).unwrap().contains("does not match"));
}

/// What a loop that diverges gives on one processor or another.
fn diverge<const FALLS: usize, const COST: u32>(_: &Context) -> Result<Outcome> {
    let mut table = Table::new("Falls", ["loop", "falls", "cost"]);
    table.row("wild", [Cell::share(FALLS, 20), Cell::value(COST.into()).erratic()]);
    Ok(Outcome::default().table(table))
}

#[test]
fn check_allows_for_another_processors_rounding_and_no_more() {
    let folder = tempfile::tempdir().unwrap();
    let passes = |arguments, run| {
        command(folder.path(), arguments, &[Experiment::new("wild", "", run)]).1.is_none()
    };
    assert!(passes("--update", diverge::<0, 100>) && passes("--check", diverge::<1, 300>));
    assert!(!passes("--check", diverge::<5, 100>) && !passes("--check", diverge::<0, 1>));
}

#[test]
fn trained_figures_from_another_processor_are_held_only_to_their_targets() {
    let folder = tempfile::tempdir().unwrap();
    let drifts = |arguments, run| {
        let experiment = Experiment::new("deep", "", run).training_networks();
        command(folder.path(), arguments, &[experiment]).1.is_some_and(|it| it.contains("is now"))
    };
    assert!(!drifts("--update", measure::<100, 1>) && drifts("--check", measure::<50, 1>));
    let path = folder.path().join("results/deep.json");
    let record = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, record.replace("\"machine\": \"", "\"machine\": \"another ")).unwrap();
    assert!(!drifts("--check", measure::<50, 1>) && drifts("--check", measure::<104, 1>));
}

#[test]
fn a_missed_target_is_named_in_every_output() {
    let folder = tempfile::tempdir().unwrap();
    let missed = Experiment::new("poor", "", measure::<104, 1>);
    let (terminal, _) = command(folder.path(), "--update", &[missed]);
    let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
    for text in [terminal, read("results.md"), read("index.html")] {
        assert!(text.contains("MISSED: poor, Tracking: bilinear, error is 104 mm"), "{text}");
    }
}

#[test]
fn the_registered_names_are_distinct() {
    let folder = tempfile::tempdir().unwrap();
    let (list, _) = command(folder.path(), "--list", xtask::experiments::EXPERIMENTS);
    let names = list.lines().map(|line| line.split(' ').next());
    assert_eq!(names.collect::<std::collections::HashSet<_>>().len(), list.lines().count());
}
