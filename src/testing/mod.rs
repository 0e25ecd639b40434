//! What the unit tests of several folders share.

pub mod build;
pub mod recordings;
