//! The commands, one file each: its flags, its call to the workflow, and its text.

pub(crate) mod completions;
pub(crate) mod control;
pub(crate) mod fit;
pub(crate) mod inspect;
pub(crate) mod predict;
pub(crate) mod simulate;
pub(crate) mod validate;
