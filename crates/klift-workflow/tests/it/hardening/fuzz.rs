//! Mutations of task files, checkpoints and the pipe's rows.

use std::fs;

use klift_core::{Matrix, Measurement, Signals, Supervisor};
use klift_model::Model;
use klift_workflow::{PipeOptions, TaskFile, resume_checkpoint, save_checkpoint, serve};
use rand::RngExt;

use super::{CONTROLLERS, Random, WILD, Watched, each_seed, pick};
use crate::adaptive::{COLD, WARM, task};
use crate::lag;

/// No task here, nor any that is refused, needs this much memory.
const MAX_BYTES: u64 = 64 << 20;

/// Every key. Obstacles are only for MPPI, and a cold start has no model.
const TASK: &str = "horizon = 4\nsamples = 64\nthreads = 1\nseed = 3\ndiscount = 0.9\n\
    offset_free = true\nhard_limits = false\nremainder = true\nlifted = false\nsafety_filter = 3\n\
    terminal_weight = 2.0\ncorrelation = 0.5\nsmallest_scale = 0.1\neffective_samples = 8\n\
    update = 'checked'\nrank = [ 2 , 4 ]\ndither = 0.1\ndecay_rate = 0.5\ntube_filter = true\n\
    published = false\nlift = 'poly:2+rbf:3'\ndt = 0.1\n\
    [state.x]\ntarget = 0.5\nweight = 2.0\nerror_bound = 0.01\nrange = [ -1 , 1 ]\nnoise = 0.001\n\
    angle = false\ninvariant = false\n\
    [input.u]\nlimits = [ -1 , 1 ]\nweight = 0.1\nchange_weight = 0.2\nmax_rate = [ 5 , 4 ]\n\
    initial = 0.1\nfallback = 'hold'\nspread = 0.3\n\
    [state.y]\nweight = 1\nerror_bound = 0.01\nrange = [ -2 , 2 ]\nnoise = 0\n";
const LIMITS: &str = "limits = [ -3 , 3 ]\n";
const OBSTACLES: &str = "[[obstacle]]\ncentre = [ 1 , 2 ]\nradius = 0.5\n\
    [[obstacle]]\nlow = [ 2 , 2 ]\nhigh = [ 3 , 3 ]\n\
    [[obstacle]]\ncorner = [ 0 , 0 ]\nspacing = 1\ndistances = [ [ 1 , 2 ] , [ 3 , 4 ] ]\n";

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "0", "-1", "1", "2", "0.5", "-0.0", "1e-320", "1e-300", "1e-30", "1e30", "1e154", "1.7e308",
    "-1.7e308", "inf", "-inf", "nan", "4294967296", "9223372036854775807", "18446744073709551615",
    "true", "false", "''", "'steady'", "'poly:99999999999'", "'rbf:19999999'", "'trig:4+cross'",
    "'deep:1(y)@7'", "'é\u{202e}'", "[]", "[[]]", "{}", "1979-05-27", "",
];

/// Replaces, deletes or repeats a few words, lines or bytes.
fn mutate(text: &str, random: &mut Random) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.random_range(1..=3) {
        let Some(last) = bytes.len().checked_sub(1) else { break };
        let mut at = random.random_range(0..=last);
        let operation = random.random_range(0..12);
        if operation < 8 {
            let is_value =
                |at: &usize| bytes[*at].is_ascii_digit() || bytes[*at..].starts_with(b"false");
            at = (at..=last).find(is_value).unwrap_or(at);
        }
        let around = |ends: &[u8]| {
            let start =
                bytes[..at].iter().rposition(|byte| ends.contains(byte)).map_or(0, |end| end + 1);
            start
                ..bytes[at..]
                    .iter()
                    .position(|byte| ends.contains(byte))
                    .map_or(last + 1, |end| at + end)
        };
        let (place, new) = match operation {
            0..8 => (around(b" ,[]\n"), pick(random, WORDS).as_bytes().to_vec()),
            8 => (around(b"\n"), Vec::new()),
            9 => (at..at, bytes[around(b"\n")].repeat(2)),
            10 => (at..at + 1, vec![pick(random, b"\0\r\n\t\"',;.#=[{\\\xff\xc3e-")]),
            _ => (at..last + 1, Vec::new()),
        };
        bytes.splice(place, new);
    }
    bytes
}

fn plane() -> Model {
    let (a, b) = (Matrix::from_rows(&[[1.0, 0.1], [0.0, 0.9]]), Matrix::from_rows(&[[0.0], [0.1]]));
    Model::from_matrices(Signals::new(["x", "y"], ["u"], 0.1), &a, &b, &[]).unwrap()
}

fn run_briefly(supervisor: Supervisor) {
    let signals = supervisor.task().signals.clone();
    let mut watched = Watched::new(supervisor);
    for tick in 0..12 {
        let value = if tick == 0 { f64::NAN } else { f64::from(tick).sin() };
        let (state, disturbance) =
            (vec![value; signals.states.len()], vec![value; signals.disturbances.len()]);
        watched.step(&Measurement {
            state: &state,
            disturbance: &disturbance,
            ..Measurement::default()
        });
        watched.supervisor.controller().diagnostics(&mut |_, _| {});
    }
}

/// Whether the task runs. If not, it must be refused in one line.
fn runs(text: &str, model: Option<&Model>) -> bool {
    let set_up =
        |task: TaskFile| model.map_or_else(|| task.set_up(), |model| task.set_up_with(model));
    let mut has_run = false;
    let allocations = allocation_counter::measure(|| match text.parse().and_then(set_up) {
        Ok(setup) => {
            run_briefly(setup.supervisor);
            has_run = true;
        }
        Err(error) => assert_eq!(error.to_string().lines().count(), 1, "{error}"),
    });
    assert!(allocations.bytes_max < MAX_BYTES, "{} bytes", allocations.bytes_max);
    has_run
}

#[test]
fn a_mutated_task_runs_within_its_limits_or_is_refused() {
    let model = plane();
    let mut cases = CONTROLLERS.map(|name| (name, Some(&model), LIMITS.to_owned())).to_vec();
    cases.push(("mppi", Some(&model), OBSTACLES.to_owned()));
    cases.push(("adaptive", None, "[disturbance.d]\nrange = [ 0 , 1 ]\n".to_owned()));
    for (controller, model, tail) in cases {
        let text = format!("controller = '{controller}'\n{TASK}{tail}");
        assert!(runs(&text, model), "{text}");
        let accepted = each_seed(300, |random| {
            let mutated = String::from_utf8_lossy(&mutate(&text, random)).into_owned();
            // Shown only if the test fails.
            let is_new = |line: &&str| !text.lines().any(|old| old == *line);
            println!("{controller}: {:?}", mutated.lines().filter(is_new).collect::<Vec<_>>());
            runs(&mutated, model)
        });
        assert!((0.05..0.95).contains(&accepted), "{controller}: {accepted}");
    }
}

/// Adaptive controllers that have run for a while, each with the means to build its like.
fn learners() -> Vec<impl Fn(usize) -> Supervisor> {
    let learner = |(keys, is_cold): (&str, bool)| {
        let (task, model) =
            (task(&format!("{keys}\n{}", if is_cold { COLD } else { WARM })), lag(0.0));
        move |ticks| {
            let mut setup = if is_cold { task.set_up() } else { task.set_up_with(&model) }.unwrap();
            (0..ticks).fold(0.0, |x, _| 0.9 * x - 0.1 * setup.supervisor.step(&[x]).input[0]);
            setup.supervisor
        }
    };
    let kinds = [
        ("safety_filter = 3", false),
        ("lift = 'poly:5'\nrank = [2, 4]", true),
        ("published = true", true),
    ];
    kinds.into_iter().map(learner).collect()
}

#[test]
fn a_mutated_checkpoint_file_is_refused_or_means_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let (path, build) = (folder.path().join("saved.json"), learners().swap_remove(0));
    let (fresh, saved) = (build(0).checkpoint().unwrap(), build(80).checkpoint().unwrap());
    save_checkpoint(&mut build(80), &path).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let accepted = each_seed(500, |random| {
        fs::write(&path, mutate(&text, random)).unwrap();
        let mut supervisor = build(0);
        let is_resumed = resume_checkpoint(&mut supervisor, &path).is_ok();
        assert_eq!(&supervisor.checkpoint().unwrap(), if is_resumed { &saved } else { &fresh });
        is_resumed
    });
    assert!(accepted < 0.1, "{accepted}");
}

/// The file's digest keeps these out, unless it was worked out anew.
#[test]
fn a_checkpoint_of_wrong_numbers_still_gives_inputs_within_their_limits() {
    for build in learners() {
        let saved = build(80).checkpoint().unwrap();
        let accepted = each_seed(400, |random| {
            let mut checkpoint = saved.clone();
            let (name, words) = &mut checkpoint.parts[random.random_range(0..saved.parts.len())];
            let word = pick(random, &[1, 2, u64::MAX, (-1.0_f64).to_bits()]);
            let word = if random.random_bool(0.5) { word } else { pick(random, &WILD).to_bits() };
            words.iter_mut().filter(|_| random.random_bool(0.7)).for_each(|old| *old = word);
            println!("{name}: {word:#x}");
            let mut supervisor = build(0);
            supervisor.resume(&checkpoint).map(|()| run_briefly(supervisor)).is_ok()
        });
        assert!(accepted > 0.5, "{accepted}");
    }
}

/// The first once gave an input that was no number, and the second a loop without end.
#[test]
fn the_previous_input_and_the_prior_may_be_no_numbers() {
    let build = learners().swap_remove(1);
    for part in ["previous drive", "prior precision"] {
        let (mut checkpoint, mut supervisor) = (build(80).checkpoint().unwrap(), build(0));
        let (_, words) = checkpoint.parts.iter_mut().find(|(name, _)| name == part).unwrap();
        words.fill(f64::NAN.to_bits());
        supervisor.resume(&checkpoint).unwrap();
        run_briefly(supervisor);
    }
}

#[test]
fn every_mutated_row_gets_one_answer_within_the_limits() {
    let model = plane();
    let row = |tick| format!("{},0.{tick},0.1,-0.2,0.5,0.25,\"a, b\"\n", tick / 4);
    let rows =
        "episode,t,x,y,target.x,applied.u,note\n".to_owned() + &(0..8).map(row).collect::<String>();
    for controller in CONTROLLERS {
        let task: TaskFile = format!("controller = '{controller}'\n{TASK}").parse().unwrap();
        let served = each_seed(200, |random| {
            let (rows, mut answers) = (mutate(&rows, random), Vec::new());
            let mut supervisor = task.set_up_with(&model).unwrap().supervisor;
            let options = PipeOptions { diagnostics: true, autosave: None };
            if serve(&mut supervisor, &rows[..], &mut answers, options, &mut drop).is_err() {
                assert_eq!(answers, b"", "only a header is refused");
                return false;
            }
            let answers = String::from_utf8(answers).unwrap();
            for answer in answers.lines().skip(1) {
                let input: f64 = answer.split(',').next().unwrap().parse().unwrap();
                assert!(input.abs() <= 1.0, "{answer}");
            }
            let rows = String::from_utf8_lossy(&rows);
            let lines = rows.lines().skip_while(|line| line.trim().is_empty()).count();
            // A lone carriage return may end a line too.
            assert!(answers.lines().count() == lines || rows.contains('\r'), "{rows}\n{answers}");
            true
        });
        assert!(served > 0.5, "{controller}: {served}");
    }
}
