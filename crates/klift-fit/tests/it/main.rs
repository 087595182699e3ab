//! Tests of the public interface.

mod least_squares;
