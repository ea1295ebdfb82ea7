//! The private token by which nodes know of each other, with no call by the user.

use std::sync::Arc;

use crate::error::Result;
use crate::link::{DiagnosticKind, Owner, Presence, Token};

/// A node's own token, and its watch on those of the others.
pub struct Peers {
    _watch: Presence,
    _token: Token,
}

impl Peers {
    pub fn join(owner: &Arc<Owner>) -> Result<Self> {
        let (own_name, own_instance, reporter) = (
            owner.name.clone(),
            owner.instance(),
            Arc::clone(&owner.reporter),
        );
        let key = owner
            .context
            .scope
            .private(&format!("@nodes/{own_name}/{own_instance}"))?;
        let _watch = watch(owner, move |name, instance, alive| {
            match alive {
            _ if instance == own_instance => {}
            false => reporter.report(DiagnosticKind::NodeOffline, name, || format!("its instance {instance} has gone")),
            true if name == own_name => reporter.report(DiagnosticKind::DuplicateNode, name, || {
                format!("the instances {own_instance} and {instance} have one name, and share its services")
            }),
            true => {}
        }
        })?;
        Ok(Self {
            _watch,
            _token: Token::new(owner, key)?,
        })
    }
}

/// Tells `notify`, which must only enqueue, the name and instance of each node that is there, comes or goes.
pub fn watch(
    owner: &Owner,
    mut notify: impl FnMut(&str, &str, bool) + Send + 'static,
) -> Result<Presence> {
    Presence::watch(
        owner,
        owner.context.scope.private("@nodes/*/*")?,
        move |event| {
            if let Some((name, instance)) = event
                .name
                .strip_prefix("/@nodes/")
                .and_then(|rest| rest.split_once('/'))
            {
                notify(name, instance, event.alive);
            }
        },
    )
}
