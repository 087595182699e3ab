//! Tests of the public interface.

mod criterion;
mod deep;
mod least_squares;
mod logs;
mod rank;
mod refine;
mod search;
mod tube;
mod validation;
mod warnings;
