//! As much of HCL as we need, the same for native syntax and JSON: blocks, constants and references.
//!
//! Guards rely on what is read here, so what we cannot understand comes out as unknown: never as absent, and never
//! as another value. The grammar is written out because `hcl-edit`, the parser library for Rust, does not keep to
//! that: it ends heredocs in other places than the engines do, which drops whole blocks without an error.

mod body;
mod cursor;
mod expression;
mod json;
mod native;
mod number;
mod read;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub use body::{Attribute, Block, Body};
pub use expression::{collection_in, constant_of, is_expression, name_pairs};
pub use read::read_text;
pub use text::{is_identifier, normalised, scalar_text};
pub use write::{encode, quote};
