//! Vector lanes: 64 samples side by side, on the widest instructions that the processor has.
//!
//! There is one source for every instruction set (AVX-512, AVX2, NEON, portable). [`vectorize`]
//! compiles a closure for each and picks one at run time; plain loops over [`Lanes`] inside it
//! become vector instructions. Only the products of [`BilinearMap`], [`LaneMap`] and
//! [`WeightGradient`] name vectors themselves.

mod bilinear;
mod dispatch;
pub mod math;
mod number;
mod outer;
mod product;
mod single;
mod underflow;

pub use bilinear::BilinearMap;
pub(crate) use dispatch::arch;
pub use dispatch::{Cpu, forgo_avx512, instruction_set, vectorize};
pub use number::{LANES, Lanes, add};
pub use outer::WeightGradient;
pub use product::LaneMap;
pub use underflow::{flush, flush_decayed};
