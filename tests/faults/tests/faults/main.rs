//! Faults of real processes, with real signals. `make soak` runs the long counts.

mod access;
mod counters;
mod damage;
mod kills;
mod resources;
mod stage;
