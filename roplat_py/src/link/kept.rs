//! What a node makes that works for as long as it is kept: watchers, timers, tokens and the like.

use std::sync::Arc;

use pyo3::prelude::*;
use roplat::{link, node};

use super::callback::Callback;
use super::handle::{Handle, Resource, unattended};
use super::records;
use crate::Object;
use crate::error::OrRaise;

unattended!(link::Watcher, node::Timer);

/// Calls a callback with each event, for as long as it is kept.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Watcher;

/// Calls a callback periodically, for as long as it is kept.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Timer;

impl Resource for link::Token {
    fn works_unattended(&self) -> bool {
        true
    }
}

/// Stands for its holder while it is kept, its process lives and its host is not cut off.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Token;

impl Resource for node::Lifecycle {
    fn works_unattended(&self) -> bool {
        true
    }
}

/// Puts a node under the control of lifecycle commands, for as long as it is kept.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Lifecycle;

#[pymethods]
impl Lifecycle {
    /// Makes a transition as a command would, and gives the new state. The handler runs on this thread.
    fn transition<'py>(slf: &Bound<'py, Self>, transition: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, transition) = (
            slf.py(),
            records::numbered(transition, "LifecycleTransition")?,
        );
        let lifecycle = &*slf.as_super().get().open::<node::Lifecycle>(py)?;
        let state = py.detach(|| lifecycle.transition(transition));
        py.check_signals()?;
        records::member(py, "LifecycleState", state.or_raise()?)
    }
}

impl Resource for node::Registry {}

/// Follows the nodes of a robot and namespace, on all hosts.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Registry;

#[pymethods]
impl Registry {
    /// The nodes that are alive or hung, by name.
    fn nodes<'py>(slf: &Bound<'py, Self>) -> PyResult<Vec<Object<'py>>> {
        let registry = slf.as_super().get().open::<node::Registry>(slf.py())?;
        records::list(slf.py(), &registry.nodes(), records::node_status)
    }

    /// Tells `callback` of the nodes that are there, and of each change. The result keeps the
    /// registry, unless that is closed.
    fn watch<'py>(slf: &Bound<'py, Self>, callback: &Object<'py>) -> PyResult<Bound<'py, Watcher>> {
        let registry = &*slf.as_super().get().open::<node::Registry>(slf.py())?;
        let watch =
            |callback: Arc<Callback>| registry.watch(callback.for_events(records::node_event));
        let handle = Handle::calling("the registry", callback, None, watch)?;
        handle.keeping(slf).into_object(slf.py(), Watcher)
    }
}
