//! Vector lanes: 64 samples side by side, on the widest instructions that the processor has.
//!
//! There is one source for every instruction set (AVX-512, AVX2, NEON, portable). [`vectorize`]
//! compiles a closure for each and picks one at run time; plain loops over [`Lanes`] inside it
//! become vector instructions. Only the matrix product of [`BilinearMap`] names vectors itself.

mod bilinear;
mod dispatch;
pub mod math;
mod number;
mod product;

pub use bilinear::BilinearMap;
pub use dispatch::{Cpu, instruction_set, vectorize};
pub use number::{LANES, Lanes};
