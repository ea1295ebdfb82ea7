#[path = "../../src/comm/raw/mod.rs"]
pub mod raw;
