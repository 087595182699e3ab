//! Tests of the public interface.

mod centred;
mod dictionary;
