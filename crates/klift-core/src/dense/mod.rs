//! Dense `f64` matrices, and kernels on them that never allocate.

mod matrix;
mod vector;

pub use matrix::Matrix;
pub use vector::{axpy, dot, norm};
