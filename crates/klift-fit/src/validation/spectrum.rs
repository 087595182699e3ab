//! A model's eigenvalues, each with the evidence that the log gives for it.

use klift_core::{Episode, Logged, Matrix, Summary, System};
use klift_linalg::{Complex, Eigenpair, eigenpairs};
use klift_model::{Model, Simulator};

use super::runs::Runs;
use crate::Error;

/// The pairs that residuals are measured on, spread over the log.
const PAIRS: usize = 2000;
/// The largest matrix that is decomposed.
const MAX_MODES: usize = 1000;
/// The central difference's step, in deviations.
const DIFFERENCE_STEP: f64 = 1e-4;

/// An eigenvalue `λ` of a model, with its eigenfunction `ψ`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    /// `λ`.
    pub eigenvalue: Complex,
    /// The residual of residual DMD, `‖ψ(x⁺) − λψ(x) − the drive's part‖ / ‖ψ(x) − mean‖` over the
    /// log. It is near 0 for a mode of the machine, and large for one that the fit made up.
    /// It is `None` if `ψ` does not vary on the log.
    pub residual: Option<f64>,
}

/// The modes of `model`, largest first, judged on `episodes`. There are none past 1,000 lifted states.
///
/// A linear or bilinear model has those of its `A`, which is the one at the mean drive. A
/// relifted model has those of its Jacobian at the log's mean.
pub fn spectrum(model: &Model, episodes: &[Episode]) -> Result<Vec<Mode>, Error> {
    let (signals, delays) = (model.signals(), model.delays());
    crate::regression::check_episodes(signals, episodes, delays)?;
    let size =
        if model.form().is_lifted() { model.lifted_size() } else { signals.window_len(delays) };
    if size > MAX_MODES {
        return Ok(Vec::new());
    }
    let logged = Logged::of(signals, episodes);
    let a = model.lifted_matrices().map_or_else(|| jacobian(model, &logged), |lifted| lifted.a);
    let (mut values, mut errors) = (Matrix::zeros(0, size), Matrix::zeros(0, size));
    let (mut simulator, mut window) =
        (Simulator::new(model), vec![0.0; signals.window_len(delays)]);
    for (episode, row, _) in Runs::new((signals, &logged), episodes, delays, 1, PAIRS).iter() {
        episode.window(row, &mut window);
        values.push_row(&coordinates(model, &window, &logged));
        simulator.start(&window);
        let (drive, measured) = (episode.drives().row(row), episode.states().row(row + 1));
        let predicted = simulator.step(drive).to_vec();
        let mut error = vec![0.0; size];
        signals.shift_window(&mut window, drive, measured);
        if model.form().is_lifted() {
            let measured = model.lift(&window);
            window[..predicted.len()].copy_from_slice(&predicted);
            let mut predicted = model.lift(&window);
            predicted[..simulator.lifted().len()].copy_from_slice(simulator.lifted());
            (0..size).for_each(|entry| error[entry] = measured[entry] - predicted[entry]);
        } else {
            for (index, state) in signals.states.iter().enumerate() {
                error[index] = state.difference(measured[index], predicted[index]);
            }
        }
        errors.push_row(&error);
    }
    let pairs = eigenpairs(&a.transpose()).unwrap_or_default();
    let residuals = lengths(&errors, &pairs, false).into_iter().zip(lengths(&values, &pairs, true));
    let mode = |(pair, (error, size)): (&Eigenpair, (f64, f64))| Mode {
        eigenvalue: pair.value,
        residual: Some(error / size).filter(|residual| residual.is_finite()),
    };
    Ok(pairs.iter().zip(residuals).map(mode).collect())
}

/// What eigenfunctions are linear in: the lifted vector, or the window about the log's mean.
fn coordinates(model: &Model, window: &[f64], logged: &Logged) -> Vec<f64> {
    if model.form().is_lifted() {
        return model.lift(window);
    }
    let (signals, mut window) = (model.signals(), window.to_vec());
    for lag in 0..=model.delays() {
        for (index, slot) in signals.state_slots(lag).enumerate() {
            window[slot] =
                signals.states[index].difference(window[slot], logged.states[index].mean);
        }
    }
    window
}

/// For each eigenvector, the root mean square of its product with the `rows`, about the mean if
/// `centred`.
fn lengths(rows: &Matrix, pairs: &[Eigenpair], centred: bool) -> Vec<f64> {
    let length = |part: fn(Complex) -> f64| {
        let vectors =
            Matrix::from_fn(pairs.len(), rows.cols(), |at, col| part(pairs[at].vector[col]));
        let products = &vectors * rows.t();
        let summaries = products.iter_rows().map(|row| Summary::of(row.iter().copied()));
        Vec::from_iter(
            summaries.map(|s| if centred { s.deviation } else { s.deviation.hypot(s.mean) }),
        )
    };
    length(|z| z.re).into_iter().zip(length(|z| z.im)).map(|(re, im)| re.hypot(im)).collect()
}

/// The derivative of the next window by the present one, at rest at the log's mean.
fn jacobian(model: &Model, logged: &Logged) -> Matrix {
    let (signals, mut predictor) = (model.signals(), model.predictor());
    let size = signals.window_len(model.delays());
    let window_of = |pick: fn(&Summary) -> f64| {
        let [states, drive] =
            [&logged.states, &logged.drives].map(|s| Vec::from_iter(s.iter().map(pick)));
        let mut window = vec![0.0; size];
        signals.fill_window(&mut window, &states, &drive);
        (window, drive)
    };
    let ((centre, drive), (deviations, _)) = (window_of(|s| s.mean), window_of(|s| s.deviation));
    let (mut a, mut next) = (Matrix::zeros(size, size), vec![0.0; signals.states.len()]);
    for slot in (0..size).filter(|&slot| deviations[slot] > 0.0) {
        let step = DIFFERENCE_STEP * deviations[slot];
        let [ahead, behind] = [step, -step].map(|step| {
            let mut window = centre.clone();
            window[slot] += step;
            predictor.predict(&window, &drive, &mut next);
            signals.shift_window(&mut window, &drive, &next);
            window
        });
        (0..size).for_each(|row| a[(row, slot)] = (ahead[row] - behind[row]) / (2.0 * step));
    }
    a
}
