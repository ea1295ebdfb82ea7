//! Message layouts, schema ids and validation for Roplat.
