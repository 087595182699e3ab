//! Tests of the public interface.

mod dense;
