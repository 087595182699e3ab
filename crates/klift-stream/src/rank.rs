//! Growing and shrinking a rank, with hysteresis.

use klift_core::dense::{SymmetricEigen, axpy, dot};
use klift_core::{Archive, Error, Matrix};

use crate::{check_share, is_usable};

const DEFAULT_GROW_ABOVE: f64 = 1e-2;
const DEFAULT_SHRINK_BELOW: f64 = 1e-3;
const DEFAULT_PATIENCE: usize = 100;
/// A missed share above this much of the previous block's has stopped falling.
const PLATEAU: f64 = 0.8;
/// After a growth in vain, the missed share must change by this factor before another is tried.
const HYSTERESIS: f64 = 2.0;

/// A fixed rank, or the range and thresholds of one that adapts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rank {
    /// Always this.
    Fixed(usize),
    /// Starts at `min`, and is set by a [`RankRule`].
    Adaptive {
        /// The least rank.
        min: usize,
        /// The greatest rank, for which memory is set aside.
        max: usize,
        /// Grow when the missed share of the energy levels off above this.
        grow_above: f64,
        /// Shrink when the weakest direction's share of the energy is below this.
        shrink_below: f64,
        /// How many samples each decision rests on.
        patience: usize,
    },
}

impl Rank {
    /// A rank that adapts within this range, with the default thresholds.
    pub fn between(min: usize, max: usize) -> Self {
        Self::Adaptive {
            min,
            max,
            grow_above: DEFAULT_GROW_ABOVE,
            shrink_below: DEFAULT_SHRINK_BELOW,
            patience: DEFAULT_PATIENCE,
        }
    }

    /// The rank at the start, which is also the least.
    pub fn start(self) -> usize {
        let (Self::Fixed(min) | Self::Adaptive { min, .. }) = self;
        min
    }

    /// The greatest rank.
    pub fn max(self) -> usize {
        let (Self::Fixed(max) | Self::Adaptive { max, .. }) = self;
        max
    }

    /// The same, with `change` applied to the least and the greatest rank.
    pub fn map(mut self, change: impl Fn(usize) -> usize) -> Self {
        match &mut self {
            Self::Fixed(rank) => *rank = change(*rank),
            Self::Adaptive { min, max, .. } => (*min, *max) = (change(*min), change(*max)),
        }
        self
    }
}

/// What a [`RankRule`] decided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RankChange<'a> {
    /// Nothing.
    Keep,
    /// Add a direction.
    Grow,
    /// Drop the direction with these unit coordinates.
    Shrink(&'a [f64]),
}

/// Decides on the rank once per block of samples, from shares of the block's energy.
///
/// It shrinks when the weakest direction holds next to nothing, and grows when what the model
/// misses has levelled off too high. Noise can make both true in turn. So after a growth that
/// gained nothing and was undone, it waits until the missed share has doubled or halved.
#[derive(Clone, Debug)]
pub struct RankRule {
    range: (usize, usize),
    grow_above: f64,
    shrink_below: f64,
    patience: usize,
    samples: usize,
    /// The block's `Σ weight·yyᵀ`, and its weighted sum of what was missed.
    held: Matrix,
    missed: f64,
    previous_share: f64,
    /// The missed share before the latest block, if the rank grew then; else infinite.
    grown_at: f64,
    /// The missed share at which growing was in vain; else 0.
    in_vain_at: f64,
    eigen: SymmetricEigen,
}

impl RankRule {
    /// The rule for this rank; a fixed rank has none.
    pub fn new(rank: Rank) -> Result<Option<Self>, Error> {
        let Rank::Adaptive { min, max, grow_above, shrink_below, patience } = rank else {
            return Ok(None);
        };
        check_share("the threshold for growing the rank", grow_above)?;
        check_share("the threshold for shrinking the rank", shrink_below)?;
        if min > max {
            return Err(Error::invalid(
                "the range of ranks",
                format!("is crossed: [{min}, {max}]"),
            ));
        }
        Ok(Some(Self {
            range: (min, max),
            grow_above,
            shrink_below,
            // Fewer samples than directions would always leave one of them empty.
            patience: patience.max(2 * max),
            samples: 0,
            held: Matrix::zeros(max, max),
            missed: 0.0,
            previous_share: 0.0,
            grown_at: f64::INFINITY,
            in_vain_at: 0.0,
            eigen: SymmetricEigen::new(max),
        }))
    }

    /// Takes a sample's coordinates, one per direction in use, and the squared length of what they
    /// miss.
    pub fn observe(&mut self, coordinates: &[f64], missed: f64, weight: f64) -> RankChange<'_> {
        if !(is_usable(coordinates)
            && (weight * (missed + dot(coordinates, coordinates))).is_finite())
        {
            return RankChange::Keep;
        }
        let rank = coordinates.len();
        for (row, entry) in coordinates.iter().enumerate() {
            axpy(&mut self.held.row_mut(row)[..rank], weight * entry, coordinates);
        }
        self.missed += weight * missed;
        self.samples += 1;
        if self.samples < self.patience { RankChange::Keep } else { self.decide(rank) }
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.count("rank samples", &mut self.samples, self.patience);
        archive.numbers("rank energy", self.held.as_mut_slice());
        archive.number("rank missed energy", &mut self.missed);
        archive.number("rank missed share", &mut self.previous_share);
        archive.number("rank grown at", &mut self.grown_at);
        archive.number("rank grown in vain at", &mut self.in_vain_at);
    }

    fn decide(&mut self, rank: usize) -> RankChange<'_> {
        let total = self.missed + (0..rank).map(|axis| self.held[(axis, axis)]).sum::<f64>();
        let share = self.missed / total;
        let factored =
            rank > self.range.0 && self.eigen.factor(self.held.view(0..rank, 0..rank)).is_ok();
        self.held.as_mut_slice().fill(0.0);
        (self.samples, self.missed) = (0, 0.0);
        if !share.is_finite() {
            return RankChange::Keep;
        }
        // One block's share is noisy, so two in a row must agree.
        let previous = std::mem::replace(&mut self.previous_share, share);
        let (least, most) = (share.min(previous), share.max(previous));
        let grown_at = std::mem::replace(&mut self.grown_at, f64::INFINITY);
        if factored && self.eigen.values()[rank - 1] < self.shrink_below * total {
            // After a growth that helped, what is dropped is a direction that the stream has left.
            if share > PLATEAU * grown_at {
                self.in_vain_at = share;
            }
            return RankChange::Shrink(self.eigen.vectors().row(rank - 1));
        }
        if most < self.in_vain_at / HYSTERESIS || least > self.in_vain_at * HYSTERESIS {
            self.in_vain_at = 0.0;
        }
        let is_level = share > PLATEAU * previous;
        if rank < self.range.1 && is_level && least > self.grow_above && self.in_vain_at == 0.0 {
            // The next block must not take the fall that this brings for a plateau.
            (self.previous_share, self.grown_at) = (f64::INFINITY, share);
            return RankChange::Grow;
        }
        RankChange::Keep
    }
}
