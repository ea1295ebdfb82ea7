//! The live nodes.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use roplat::link::prost::Message;
use roplat::node::NodeState as Known;
use roplat_ffi::support::{Code, guard};

use crate::callback::{Callback, Refusal, Release, Verdict};
use crate::handle::{Handle, Object, cloned, create};
use crate::numbers::NodeState;
use crate::string::Str;

/// What a registry knows of one node. A watcher gets only the first three fields.
#[repr(C)]
pub struct NodeStatus {
    pub name: Str,
    /// Tells it from others of that name.
    pub instance_id: Str,
    /// A `roplat_node_state`.
    pub state: u32,
    /// The `roplat_health` of its last heartbeat, or stale if it is hung.
    pub health: u32,
    /// Its encoded `NodeInfo`. It is empty until that has arrived.
    pub info: Str,
    /// Its last encoded `NodeHeartbeat`. It is empty until one has arrived.
    pub heartbeat: Str,
}

impl NodeStatus {
    fn new(name: &str, instance_id: &str, state: Known) -> Self {
        let state = match state {
            Known::Alive => NodeState::Alive,
            Known::Hung => NodeState::Hung,
            Known::Offline => NodeState::Offline,
        };
        Self {
            name: Str::of(name),
            instance_id: Str::of(instance_id),
            state: state as u32,
            health: 0,
            info: Str::of(""),
            heartbeat: Str::of(""),
        }
    }
}

/// Starts to follow all nodes. Those of this host are known when it returns.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_create_registry(
    node: *mut Handle,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        Ok(Object::Registry(Arc::new(cloned!(node, Node).registry()?)))
    })
}

/// Shows the nodes that are alive or hung, by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_list_nodes(
    registry: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const NodeStatus) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        for node in cloned!(registry, Registry).nodes() {
            let info = node.info.as_ref().map(Message::encode_to_vec);
            let heartbeat = node.heartbeat.as_ref().map(Message::encode_to_vec);
            callback.call(&NodeStatus {
                health: node.health() as u32,
                info: Str::of(info.as_deref().unwrap_or_default()),
                heartbeat: Str::of(heartbeat.as_deref().unwrap_or_default()),
                ..NodeStatus::new(&node.name, &node.instance_id, node.state)
            })?;
        }
        Ok(())
    })
}

/// Tells `callback` of the nodes that are there, and of each change. The watcher keeps the registry going.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_watch_nodes(
    registry: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const NodeStatus) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let (registry, callback) = (cloned!(registry, Registry), callback.for_thread()?);
        let kept = Arc::clone(&registry);
        let watcher = registry.watch(move |event| {
            let _kept = &kept;
            let status = NodeStatus::new(&event.name, &event.instance_id, event.state);
            callback.call(&status).unwrap_or_else(Refusal::report);
        });
        Ok(Object::Watcher(watcher?))
    })
}
