//! Link and its nodes, on `roplat::link::raw`.
//!
//! One rule keeps it free of deadlocks: whatever may wait for another thread, a drop too, runs
//! without the GIL, because that thread may be waiting to call Python.

mod callback;
mod context;
mod gate;
mod handle;
mod kept;
mod node;
mod parameters;
mod payload;
mod publisher;
mod records;
mod service;
mod subscriber;
mod wait;

/// The native part of `roplat.link`, where its names are public.
#[pyo3::pymodule(name = "_link", module = "roplat", submodule, gil_used = true)]
pub(crate) mod native {
    #[pymodule_export]
    use super::{
        context::{Context, context, init, shutdown},
        gate::stop_callbacks,
        handle::Handle,
        kept::{Lifecycle, Registry, Timer, Token, Watcher},
        node::Node,
        parameters::{Parameters, RemoteParameters},
        payload::built_in_descriptors,
        publisher::{Delivery, Loan, Publisher},
        service::{Call, Client, Service},
        subscriber::{SampleInfo, Subscriber, Subscription},
    };
}
