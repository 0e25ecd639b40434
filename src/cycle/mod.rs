//! Explains `Error: Cycle`. The members come from the engine, and the references between them from the HCL.

pub mod diagnose;
mod drawing;
pub mod explain;
pub mod graph;
mod loops;
pub mod picture;
mod svg;

#[cfg(test)]
mod tests;
