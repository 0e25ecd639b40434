//! Tests that read src/ and hold it to the shape that docs/architecture.md describes.

mod rules;
mod scan;
mod tests;
mod tree;
