//! Tracking the strongest directions of a stream of vectors.

use klift_core::dense::{Cholesky, axpy, dot, norm};
use klift_core::lanes::vectorize;
use klift_core::{Archive, Error, Matrix};

use crate::rows::add_rows;
use crate::{Turn, check_share, is_usable};

/// A vector whose part outside the subspace is a smaller share of it than this lies inside.
const INSIDE: f64 = 1e-12;
/// Directions that no sample has visited get this share of the energy, so that it can be factored.
const ENERGY_FLOOR: f64 = 1e-12;
/// Each one can only lower the energy that is dropped, and the next sample carries on the search.
const INVERSE_ITERATIONS: usize = 2;

/// An orthonormal basis `V` of the directions in which a stream has had the most energy lately.
///
/// Each sample adds the direction that it brings, and the weakest of the `r + 1` is dropped again.
/// That takes `O(d r + r³)`, and keeps `V` orthonormal with no separate QR.
#[derive(Clone, Debug)]
pub struct Subspace {
    /// A row per direction, then a row for the newcomer. Rows past the rank are zero.
    basis: Matrix,
    rank: usize,
    /// `Σ weight·yyᵀ` over past coordinates `y`, fading by `memory`.
    energy: Matrix,
    memory: f64,
    turn: Turn,
    combination: Vec<f64>,
    floored: Matrix,
    factor: Cholesky,
    scratch: Vec<f64>,
}

impl Subspace {
    /// Starts at the first `rank` axes of vectors of length `len`, with room to grow to `max_rank`.
    /// The energy of past samples fades by the factor `memory` per update.
    pub fn new(len: usize, rank: usize, max_rank: usize, memory: f64) -> Result<Self, Error> {
        check_share("the subspace's memory", memory)?;
        if rank > max_rank || max_rank > len {
            let why = format!("of {rank} (at most {max_rank}) does not fit {len} features");
            return Err(Error::invalid("a rank", why));
        }
        let axes = max_rank + 1;
        Ok(Self {
            basis: Matrix::from_fn(axes, len, |row, col| f64::from(row == col && row < rank)),
            rank,
            energy: Matrix::zeros(axes, axes),
            memory,
            turn: Turn::new(axes),
            combination: vec![0.0; len],
            floored: Matrix::zeros(axes, axes),
            factor: Cholesky::new(axes),
            scratch: vec![0.0; axes],
        })
    }

    /// How many directions are tracked.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// One of the directions.
    pub fn direction(&self, index: usize) -> &[f64] {
        self.basis.row(index)
    }

    /// `coordinates = Vᵀ·vector`, with zeros past the rank.
    pub fn project(&self, vector: &[f64], coordinates: &mut [f64]) {
        let (active, unused) = coordinates.split_at_mut(self.rank);
        unused.fill(0.0);
        vectorize(
            #[inline(always)]
            |_| {
                for (row, coordinate) in active.iter_mut().enumerate() {
                    *coordinate = dot(self.basis.row(row), vector);
                }
            },
        );
    }

    /// Takes a sample together with its [coordinates](Self::project), which it keeps up to date.
    /// If the basis moved, returns the turn from old coordinates to new ones.
    pub fn update(
        &mut self,
        vector: &[f64],
        coordinates: &mut [f64],
        weight: f64,
    ) -> Option<&Turn> {
        let rank = self.rank;
        if rank == 0 || rank == vector.len() || !(is_usable(vector) && weight.is_finite()) {
            return None;
        }
        let outside = self.admit(vector, coordinates);
        let sample = &mut self.scratch[..=rank];
        sample[..rank].copy_from_slice(&coordinates[..rank]);
        sample[rank] = outside.unwrap_or(0.0);
        self.energy *= self.memory;
        for (row, entry) in sample.iter().enumerate() {
            axpy(&mut self.energy.row_mut(row)[..=rank], weight * entry, sample);
        }
        let outside = outside?;
        self.aim_at_weakest();
        self.drop_aimed();
        self.scratch[..rank].copy_from_slice(&coordinates[..rank]);
        self.scratch[rank] = outside;
        self.turn.apply(&mut self.scratch);
        coordinates[..rank].copy_from_slice(&self.scratch[..rank]);
        Some(&self.turn)
    }

    /// Adds the direction in which `vector`, with these coordinates, leaves the subspace. Returns
    /// false if it does not, or if there is no room.
    pub fn grow(&mut self, vector: &[f64], coordinates: &[f64]) -> bool {
        let grown = self.rank + 1 < self.basis.rows() && self.admit(vector, coordinates).is_some();
        self.rank += usize::from(grown);
        grown
    }

    /// Drops the direction with these unit coordinates, one per direction, and returns the turn
    /// from old coordinates to new ones.
    pub fn shrink(&mut self, direction: &[f64]) -> &Turn {
        assert_eq!(direction.len(), self.rank, "a direction needs one coordinate per direction");
        self.turn.aim(direction);
        self.drop_aimed();
        self.rank -= 1;
        &self.turn
    }

    /// Shows the state to a checkpoint.
    pub fn archive(&mut self, archive: &mut Archive) {
        archive.count("subspace rank", &mut self.rank, self.basis.rows() - 1);
        let held = (self.basis.rows() - 1) * self.basis.cols();
        archive.numbers("subspace basis", &mut self.basis.as_mut_slice()[..held]);
        archive.numbers("subspace energy", self.energy.as_mut_slice());
    }

    /// Puts the unit direction in which `vector` leaves the subspace after the basis, and returns
    /// how far it leaves.
    fn admit(&mut self, vector: &[f64], coordinates: &[f64]) -> Option<f64> {
        let (len, rank) = (vector.len(), self.rank);
        let (basis, rest) = self.basis.as_mut_slice().split_at_mut(rank * len);
        let newcomer = &mut rest[..len];
        newcomer.copy_from_slice(vector);
        vectorize(
            #[inline(always)]
            |_| {
                add_rows(newcomer, -1.0, &coordinates[..rank], basis);
                // What rounding left of the first pass would grow with every sample.
                for (left, direction) in self.scratch.iter_mut().zip(basis.chunks_exact(len)) {
                    *left = dot(direction, newcomer);
                }
                add_rows(newcomer, -1.0, &self.scratch[..rank], basis);
                let distance = norm(newcomer);
                if distance > INSIDE * norm(&coordinates[..rank]) && distance.is_normal() {
                    let reciprocal = distance.recip();
                    newcomer.iter_mut().for_each(|entry| *entry *= reciprocal);
                    return Some(distance);
                }
                newcomer.fill(0.0);
                None
            },
        )
    }

    /// Aims the turn at the weakest direction, by inverse iteration from the newcomer.
    fn aim_at_weakest(&mut self) {
        let axes = self.rank + 1;
        let direction = &mut self.scratch[..axes];
        direction.fill(0.0);
        direction[self.rank] = 1.0;
        let total: f64 = (0..axes).map(|axis| self.energy[(axis, axis)]).sum();
        self.floored.copy_from(self.energy.view(0..axes, 0..axes));
        self.floored *= total.recip();
        self.floored.add_diagonal(ENERGY_FLOOR);
        if self.factor.factor(&self.floored).is_ok() {
            (0..INVERSE_ITERATIONS).for_each(|_| self.factor.solve(direction));
            let reciprocal = norm(direction).recip();
            direction.iter_mut().for_each(|entry| *entry *= reciprocal);
        }
        self.turn.aim(direction);
    }

    fn drop_aimed(&mut self) {
        self.turn.apply_to_rows(&mut self.basis, &mut self.combination);
        self.turn.apply_to_both(&mut self.energy, 0);
    }
}
