//! Model files that are damaged at random. `KLIFT_MUTATIONS=1000000` makes the run longer.

use std::panic::catch_unwind;

use klift_core::{Episode, Matrix, System};
use klift_model::{
    Envelope, ErrorBound, Evidence, Form, GainCriterion, Model, Recursion, Saturation, Tube,
};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::file::written;
use crate::{FORMS, rich_model, wobble};

const USUAL_CASES: u64 = 400;
/// What reading and using a file of a hundred kilobytes may allocate.
const MOST_BYTES: u64 = 16 << 20;

/// A run that often rests at the ends of its range.
fn episode(states: usize, drives: usize, rows: usize) -> Episode {
    let values = |cols| Matrix::from_fn(rows, cols, |row, col| wobble(row, col).clamp(-0.5, 0.5));
    Episode::new(values(states), values(drives)).unwrap()
}

/// A file with every optional part.
fn full_file(form: Form) -> Value {
    let mut model = rich_model(form);
    if form == Form::Relifted {
        let (basis, log) = (model.dictionary().basis(), [episode(3, 2, 50)]);
        let saturation = Saturation::of_features(basis, &log).with_stops(basis, &log);
        model = model.with_saturation(saturation).unwrap();
    }
    let bound = ErrorBound { state: 0.1, input: 0.1 };
    let tube = Tube { bound, conformal_factor: 1.0, conformal_states: vec![1.0; 3], horizon: 5 };
    let criterion = Some(GainCriterion::Measured(Vec::new()));
    let model = model.with_evidence(Evidence { criterion, tube: Some(tube) }).unwrap();
    serde_json::from_slice(&written(&model)).unwrap()
}

/// Changes one value somewhere inside `value`.
fn mutate(value: &mut Value, random: &mut impl Rng) {
    let deeper = random.random_ratio(9, 10);
    match value {
        Value::Object(fields) if !fields.is_empty() && random.random_ratio(49, 50) => {
            // Most of what could go wrong is in the terms' indices.
            let into_terms = fields.contains_key("terms") && random.random_ratio(1, 3);
            let field = fields.iter_mut().filter(|(name, _)| !into_terms || *name == "terms");
            mutate(field.choose(random).unwrap().1, random);
        }
        Value::Array(items) if !items.is_empty() => {
            let at = random.random_range(0..items.len());
            match random.random_range(0..4) {
                _ if deeper => mutate(&mut items[at], random),
                0 => items.truncate(at),
                1 => drop(items.remove(at)),
                2 => items.push(items[at].clone()),
                _ => items.swap(0, at),
            }
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) if number.is_u64() && deeper => {
            let large = [0, 5000, 19_999, 1 << 32, 1 << 63, u64::MAX].choose(random).unwrap();
            *value = json!(if random.random() { *large } else { random.random_range(0..30) });
        }
        Value::Number(_) if deeper => {
            *value = json!([0.0, -1.0, 1e-320, 1e-200, 1e40, 1e308, -1e308].choose(random));
        }
        Value::String(_) if deeper => {
            *value = json!(["", "v", "u", "none", "poly:2", "linear", "relifted"].choose(random));
        }
        _ => {
            *value = [json!(null), json!([]), json!({}), json!("")].choose(random).unwrap().clone();
        }
    }
}

/// Reads `file`, and puts a model that is accepted to every use. Returns whether it was.
fn read_and_use(file: &[u8]) -> bool {
    let Ok(model) = Model::read(file) else { return false };
    let (signals, warmup) = (model.signals(), model.min_warmup());
    let run = episode(signals.states.len(), signals.drive_len(), warmup + 3);
    model.predict(&run, warmup).unwrap();
    assert_eq!(model.dictionary().names().len(), model.dictionary().size());
    drop((model.lifted_matrices(), model.predictor(), model.rollout()));
    if let Some(tube) = &model.evidence().tube {
        drop(Envelope::new(&model, tube, Recursion::Tight));
    }
    assert_eq!(Model::read(&written(&model)[..]).unwrap(), model);
    true
}

#[test]
fn a_damaged_model_is_usable_or_refused_in_little_memory() {
    let cases = std::env::var("KLIFT_MUTATIONS").map_or(USUAL_CASES, |n| n.parse().unwrap());
    let (files, mut accepted) = (FORMS.map(full_file), 0);
    for seed in 0..cases {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut file = files.choose(&mut random).unwrap().clone();
        (0..random.random_range(1..3)).for_each(|_| mutate(&mut file, &mut random));
        let mut file = serde_json::to_vec(&file).unwrap();
        if random.random_ratio(1, 20) {
            let at = random.random_range(0..file.len());
            file[at] = random.random();
        }
        let memory = allocation_counter::measure(|| {
            let is_model = catch_unwind(|| read_and_use(&file));
            accepted += u64::from(is_model.unwrap_or_else(|_| panic!("seed {seed}")));
        });
        assert!(memory.bytes_max < MOST_BYTES, "seed {seed}");
    }
    assert!((cases / 20..cases * 19 / 20).contains(&accepted), "{accepted} were accepted");
}
