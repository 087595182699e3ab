//! Text stays text, and figures show what they are given.

mod figures;
mod text;
