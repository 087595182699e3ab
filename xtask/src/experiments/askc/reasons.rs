//! Why a published figure is out of reach, or measures something else, where several tables say so.

use crate::experiment::Judge;

pub(super) const BYTES: Judge = Judge::Same(
    "The paper's figure is one matrix, of d × r or d × d numbers. Ours is every byte that the \
     controller and its supervisor hold on the heap, working memory included.",
);

pub(super) const GAMMA: Judge = Judge::Same(
    "γ is per tick, and the paper gives no sample time. At 0.02 s, a gain that contracts by 0.75 \
     saturates the motor and drops the pole: see askc-sensitivity.",
);

pub(super) const NO_UNIT: Judge =
    Judge::NotComparable("The paper gives neither the unit nor the noise level.");

pub(super) const FROZEN_GAIN: Judge = Judge::Same(
    "A finished batch model needs only a lift and one product per tick, whatever its rank. What a \
     low rank saves is the cost of learning: see askc-streaming.",
);

pub(super) const MINIMUM_TIME: Judge = Judge::Same(
    "With |u| ≤ 1 the input can barely pull the oscillator off its cycle. Even nonlinear MPC on the \
     true equations, in askc-6, takes far longer than the paper's times.",
);
