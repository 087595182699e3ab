//! Tests of the public interface.

mod dense;
mod lanes;
mod local;
mod supervisor;
