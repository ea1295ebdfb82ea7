//! The process's own context, for programs that need only one.

use std::sync::{Arc, Mutex};

use super::Node;
use crate::error::{Context as _, Error, Result};
use crate::link::{Context, Mailbox, RuntimeOptions};
use crate::sys::fork::PerProcess;
use crate::sys::signal;
use crate::transport::{Deadline, lock};

static GLOBAL: PerProcess<Mutex<Option<Context>>> = PerProcess::new();

/// Opens the global context, from a robot id or from [`RuntimeOptions`].
///
/// It stays open until [`shutdown`] or the end of the process.
pub fn init(options: impl Into<RuntimeOptions>) -> Result<Context> {
    let mut global = lock(GLOBAL.get());
    if let Some(open) = global.as_ref().filter(|context| !context.is_closed()) {
        let robot = open.robot_id();
        return Err(Error::InUse(
            format!("Link is open already, for {robot}; call shutdown first, or make a Context")
                .into(),
        ));
    }
    Ok(global.insert(Context::new(options)?).clone())
}

/// The global context.
pub fn context() -> Result<Context> {
    lock(GLOBAL.get())
        .clone()
        .ok_or_else(|| Error::invalid("Link is not open: call init first"))
}

/// Makes a node in the global context.
pub fn create_node(name: &str) -> Result<Node> {
    context()?.create_node(name)
}

/// [Closes](Context::close) the global context, if there is one. Any thread or callback may call it.
pub fn shutdown() {
    context().iter().for_each(Context::close);
}

/// Waits for [`shutdown`], SIGINT or SIGTERM. Callbacks run whether or not anybody spins.
pub fn spin() -> Result<()> {
    context()?.spin()
}

impl Context {
    /// Waits until the context is closed, or for SIGINT or SIGTERM, which leave it open.
    pub fn spin(&self) -> Result<()> {
        let mailbox = Mailbox::new();
        let signalled = Arc::clone(&mailbox);
        let _listener = signal::Listener::new(move || signalled.send(()))
            .context(|| "listen for signals".into())?;
        match self.0.close_with(&mailbox) {
            Ok(()) => while let Ok(None) = mailbox.receive(Deadline::NEVER) {},
            Err(Error::Closed) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
