//! Sets of states to start from.

use std::sync::Arc;

use klift_core::Interval;

use crate::random::{Random, streams, uniform};

type Chart = Arc<dyn Fn(&[f64]) -> Vec<f64> + Send + Sync>;

/// A box that states are drawn from uniformly.
///
/// Where states lie on a curved set, such as rotations or a limit cycle, the box holds
/// coordinates on that set, and [`mapped`](Self::mapped) turns them into a state.
#[derive(Clone)]
pub struct Region {
    /// The range of each coordinate.
    pub bounds: Vec<Interval>,
    chart: Chart,
}

impl Region {
    /// The box with these sides.
    pub fn new(bounds: impl IntoIterator<Item = Interval>) -> Self {
        Self { bounds: bounds.into_iter().collect(), chart: Arc::new(<[f64]>::to_vec) }
    }

    /// The box `±radii`.
    pub fn symmetric(radii: &[f64]) -> Self {
        Self::new(radii.iter().map(|&radius| Interval::symmetric(radius)))
    }

    /// The box `centre ± radii`.
    pub fn around(centre: &[f64], radii: &[f64]) -> Self {
        let side = |(centre, radius)| Interval::new(centre - radius, centre + radius);
        Self::new(centre.iter().zip(radii).map(side))
    }

    /// Takes the box as coordinates, from which `chart` makes the state.
    pub fn mapped(self, chart: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self { chart: Arc::new(chart), ..self }
    }

    /// Random states, without end.
    pub fn samples(&self, seed: u64) -> impl Iterator<Item = Vec<f64>> + use<> {
        let (region, mut random) = (self.clone(), streams(seed)());
        std::iter::repeat_with(move || region.draw(&mut random))
    }

    /// The first of the [`samples`](Self::samples): where a closed loop with this seed starts.
    pub fn sample(&self, seed: u64) -> Vec<f64> {
        self.draw(&mut streams(seed)())
    }

    pub(crate) fn draw(&self, random: &mut Random) -> Vec<f64> {
        let point: Vec<f64> = self.bounds.iter().map(|&bound| uniform(random, bound)).collect();
        (self.chart)(&point)
    }
}

impl std::fmt::Debug for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Region").field("bounds", &self.bounds).finish_non_exhaustive()
    }
}
