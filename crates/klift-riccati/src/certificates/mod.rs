//! What can be proved of a linear closed loop `x⁺ = Cx`, and of systems near it.

mod contraction;
mod ellipsoid;
mod iss;
mod margin;

pub use contraction::Contraction;
pub use ellipsoid::Ellipsoid;
pub use iss::IssBound;
pub use margin::bauer_fike_margin;
