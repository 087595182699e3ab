//! Places in a plane where the machine must not go.

mod grid;

use klift_core::lanes::Cpu;
use klift_core::{Error, LANES, Lanes, Real};

use crate::settings::{require_finite, require_non_negative, require_positive};
pub use grid::DistanceGrid;

/// Obstacles in the plane of two states.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacles {
    /// The names of the two states that give the position.
    pub plane: [String; 2],
    /// How far that position must stay from every shape: the machine's own radius.
    pub clearance: f64,
    /// What is in the way. Each shape takes time on every step, so give a map as one grid.
    pub shapes: Vec<Obstacle>,
}

/// One shape, in the units of the position.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// A disc.
    Disc {
        /// Its centre.
        centre: [f64; 2],
        /// Its radius.
        radius: f64,
    },
    /// A rectangle along the axes.
    Box {
        /// The corner with the least coordinates.
        low: [f64; 2],
        /// The opposite corner.
        high: [f64; 2],
    },
    /// Any map, as its signed distances.
    Grid(DistanceGrid),
}

impl Obstacles {
    /// `shapes` in the plane of the states named `x` and `y`, with no clearance.
    pub fn new(x: &str, y: &str, shapes: Vec<Obstacle>) -> Self {
        Self { plane: [x.to_owned(), y.to_owned()], clearance: 0.0, shapes }
    }

    /// The room left at `point`: the distance to the nearest shape, less the clearance. It is
    /// negative in contact.
    pub fn distance(&self, point: [f64; 2]) -> f64 {
        let distances = self.shapes.iter().map(|shape| shape.distance(point));
        distances.fold(f64::INFINITY, f64::min) - self.clearance
    }

    /// [`distance`](Self::distance) at a tile of positions, given relative to `origin`.
    #[inline(always)]
    pub(crate) fn distances(&self, cpu: Cpu, origin: [f64; 2], [x, y]: [&Lanes; 2]) -> Lanes {
        let mut nearest = Lanes([f32::MAX; LANES]);
        for shape in &self.shapes {
            let from = |point: [f64; 2]| [*x - (point[0] - origin[0]), *y - (point[1] - origin[1])];
            nearest = nearest.at_most(match *shape {
                Obstacle::Disc { centre, radius } => disc_distance(from(centre), radius),
                Obstacle::Box { low, high } => box_distance(from(low), from(high)),
                Obstacle::Grid(ref grid) => grid.distances(cpu, origin, [x, y]),
            });
        }
        nearest - self.clearance
    }

    /// A length that is typical of the shapes.
    pub(crate) fn size(&self) -> f64 {
        let size = |shape: &Obstacle| match shape {
            Obstacle::Disc { radius, .. } => *radius,
            Obstacle::Box { low, high } => (high[0] - low[0]).min(high[1] - low[1]),
            Obstacle::Grid(grid) => grid.spacing(),
        };
        self.shapes.iter().map(size).fold(f64::INFINITY, f64::min) + self.clearance
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.plane[0] == self.plane[1] {
            let why = format!("needs two different states, but names `{}` twice", self.plane[0]);
            return Err(Error::invalid("the plane of the obstacles", why));
        }
        require_non_negative("the clearance from obstacles", self.clearance)?;
        self.shapes.iter().zip(1..).try_for_each(|(shape, number)| shape.validate(number))
    }
}

impl Obstacle {
    fn distance(&self, point: [f64; 2]) -> f64 {
        let from = |other: [f64; 2]| [point[0] - other[0], point[1] - other[1]];
        match *self {
            Self::Disc { centre, radius } => disc_distance(from(centre), radius),
            Self::Box { low, high } => box_distance(from(low), from(high)),
            Self::Grid(ref grid) => grid.distance(point),
        }
    }

    fn validate(&self, number: usize) -> Result<(), Error> {
        let part = |name: &str| format!("the {name} of obstacle {number}");
        match *self {
            Self::Disc { centre, radius } => {
                centre.iter().try_for_each(|&value| require_finite(&part("centre"), value))?;
                require_positive(&part("radius"), radius)
            }
            Self::Box { low, high } => {
                require_positive(&part("width (high corner minus low)"), high[0] - low[0])?;
                require_positive(&part("height (high corner minus low)"), high[1] - low[1])
            }
            Self::Grid(_) => Ok(()),
        }
    }
}

/// The signed distance to a disc, from the offset to its centre.
#[inline(always)]
fn disc_distance<R: Real>([x, y]: [R; 2], radius: f64) -> R {
    (x.square() + y.square()).sqrt() - radius
}

/// The signed distance to a box, from the offsets to its two corners.
#[inline(always)]
fn box_distance<R: Real>(from_low: [R; 2], from_high: [R; 2]) -> R {
    let zero = R::constant(0.0);
    let (x, y) = (from_high[0].at_least(-from_low[0]), from_high[1].at_least(-from_low[1]));
    let outside = (x.at_least(zero).square() + y.at_least(zero).square()).sqrt();
    outside + x.at_least(y).at_most(zero)
}
