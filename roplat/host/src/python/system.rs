//! `roplat.system`: what a Python node can ask of the system that runs it.

/// What a node can ask of the system that runs it.
#[pyo3::pymodule(module = "roplat", gil_used = true)]
pub mod system {
    use pyo3::prelude::*;

    /// One tick of a domain. Times are in seconds.
    #[pyclass(frozen, get_all)]
    struct Tick {
        number: u64,
        time: f64,
        dt: f64,
        lateness: f64,
    }

    /// The tick that the calling node is in.
    #[pyfunction]
    fn tick() -> Tick {
        let tick = roplat::tick();
        Tick {
            number: tick.number,
            time: tick.time.as_secs_f64(),
            dt: tick.dt.as_secs_f64(),
            lateness: tick.lateness.as_secs_f64(),
        }
    }

    /// Ends the calling node's system in order.
    #[pyfunction]
    fn stop() {
        roplat::stop();
    }
}
