//! Tests of the public interface.

mod criterion;
mod least_squares;
mod refine;
mod tube;
