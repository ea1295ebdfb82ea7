//! A communication runtime for robots.

pub use roplat_schema as schema;
