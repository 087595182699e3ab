//! Section 7.9.2: the singular values of the cart-pole's EDMD matrix.

use klift_core::Matrix;
use klift_linalg::Svd;
use klift_plants::Noise;
use klift_report::{Axis, Figure, Panel, Series};

use super::learners::RIDGE;
use super::method::CART_POLE_RANK;
use crate::Result;
use crate::baselines::Snapshots;
use crate::experiment::statistics::median;
use crate::experiment::{Cell, Context, Experiment, Judge, Outcome, Published, Table};
use crate::streaming::Study;

pub(crate) const EXPERIMENT: Experiment =
    Experiment::new("askc-spectrum", "Section 7.9.2: the singular values of the EDMD matrix", run);

/// Episodes of ten steps, for the paper's 1,000 samples.
const EPISODES: usize = 100;
const COORDINATES: [&str; 2] =
    ["the functions as written", "the same span, orthonormal on the data"];
/// Directions with less than this share of the data's largest singular value are rounding.
const NEGLIGIBLE: f64 = 1e-10;
const ENERGY: Judge = Judge::Same(
    "Nearly redundant functions, such as θ and sin θ, give the matrix a few huge singular values, \
     which hold the energy. The rest stay near 1, as they must when the state moves little in a \
     tick, so no truncation is close to the matrix.",
);

fn run(context: &Context) -> Result<Outcome> {
    let (study, seeds) = (Study::cart_pole(Noise::NONE)?, context.size(20, 3));
    let spectra = context.seeds("logs", seeds, |seed| spectra(&study, seed))?;
    let columns = ["coordinates", "energy beyond the first 8", "σ₁", "σ₉", "σ₁₆"];
    let mut table = Table::new("Cart-pole, 35 functions and 1,000 samples", columns);
    let mut panel = Panel::new(Axis::new("index i", ""), Axis::new("singular value σᵢ", "").log());
    for (kind, name) in COORDINATES.into_iter().enumerate() {
        let each = |measure: &dyn Fn(&[f64]) -> f64| -> Vec<f64> {
            spectra.iter().map(|spectra| measure(&spectra[kind])).collect()
        };
        let energy = Cell::mean(&each(&trailing_energy)).unit("%");
        let energy = energy.paper(Published::meaning("under 0.1%", 0.0..=0.1), ENERGY);
        let [first, ninth, sixteenth] =
            [0, 8, 15].map(|at| Cell::mean(&each(&|values| values[at])));
        table.row(name, [energy, first, ninth, sixteenth]);
        let count = spectra.iter().map(|spectra| spectra[kind].len()).min().unwrap_or(0);
        let curve = (0..count).map(|at| ((at + 1) as f64, median(&each(&|values| values[at]))));
        panel = panel.with(Series::line(name, curve).marked());
    }
    table.note(format!("{seeds} logs of uniform random inputs, and a ridge of {RIDGE:e}."));
    let panel = panel.with(Series::vertical("the paper's cut", CART_POLE_RANK as f64 + 0.5));
    let figure = Figure::new("The singular values of the cart-pole's EDMD matrix").with(panel);
    Ok(Outcome::default().table(table).figure("values", figure.caption("Medians over the logs.")))
}

fn trailing_energy(values: &[f64]) -> f64 {
    let energy = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    100.0 * energy(&values[CART_POLE_RANK..]) / energy(values)
}

/// The singular values of `K` in each of the [`COORDINATES`].
fn spectra(study: &Study, seed: u64) -> Result<[Vec<f64>; 2]> {
    let log = study.plant.excitation().episodes(EPISODES).record(&*study.plant, seed)?;
    let lift = |state: &[f64]| [&[1.0], state, &study.model.lift(state)[state.len()..]].concat();
    let (size, inputs) = (1 + study.model.lifted_size(), study.task.inputs.len());
    let steps: Vec<_> =
        log.iter().flat_map(|run| (0..run.pairs(0)).map(move |row| (run, row))).collect();
    let mut snapshots = Snapshots::zeros(steps.len(), size, inputs);
    for (index, (episode, row)) in steps.into_iter().enumerate() {
        let [z, next] = [row, row + 1].map(|row| lift(episode.states().row(row)));
        snapshots.set(index, &z, episode.drives().row(row), &next);
    }
    let k = snapshots.solve(RIDGE)?.block(0..size, 0..size);
    // With the data Z = U Σ Vᵀ, the coordinates Σ⁻¹Vᵀz are orthonormal.
    let data = Svd::new(&snapshots.regressors.block(0..snapshots.regressors.rows(), 0..size))?;
    let (turned, rank) = (&(&data.v.transpose() * &k) * &data.v, data.rank(NEGLIGIBLE));
    let entry = |row, col| turned[(row, col)] * data.values[col] / data.values[row];
    Ok([Svd::new(&k)?.values, Svd::new(&Matrix::from_fn(rank, rank, entry))?.values])
}
