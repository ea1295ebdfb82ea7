//! Tokens that live as long as their holders, and watching them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{Mailbox, Owner, Role, Watcher};
use crate::error::Result;
use crate::transport::network::Declaration;
use crate::transport::wire::Terms;
use crate::transport::{Change, Posting, lock};

/// A name has got its first token, or lost its last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LivelinessEvent {
    /// The token's name, such as `/nodes/talker`.
    pub name: String,
    /// Whether it has come or gone.
    pub alive: bool,
}

/// Stands for its holder until it is dropped, its process dies or its host is cut off.
#[must_use = "the token is withdrawn when this is dropped"]
pub struct Token {
    _posting: Posting,
    _declaration: Declaration,
    _owner: Arc<Owner>,
}

impl Token {
    pub(crate) fn new(owner: &Arc<Owner>, key: String) -> Result<Self> {
        let token = owner.describe(Role::Token, key, &[], Terms::default())?;
        Ok(Self {
            _posting: owner.context.board.post(&token, |_| {})?,
            _declaration: owner.context.network.token(token.key),
            _owner: Arc::clone(owner),
        })
    }
}

/// Watches the tokens of this host and of the network as one set of names.
pub struct Presence {
    _posting: Posting,
    _declaration: Declaration,
}

/// Who holds a key.
#[derive(Default)]
struct Holders {
    local: usize,
    /// The network shows this host's tokens too, and may tell of one twice.
    remote: bool,
}

impl Presence {
    /// `notify` must only enqueue. It hears of this host's tokens before this returns.
    pub fn watch(
        owner: &Owner,
        pattern: String,
        notify: impl FnMut(LivelinessEvent) + Send + 'static,
    ) -> Result<Self> {
        let watcher = owner.describe(Role::Watcher, pattern, &[], Terms::default())?;
        let (scope, state) = (
            owner.context.scope.clone(),
            Mutex::new((HashMap::<String, Holders>::new(), notify)),
        );
        let local = Arc::new(move |key: &str, change: &dyn Fn(&mut Holders)| {
            let (keys, notify) = &mut *lock(&state);
            let was_alive = keys.contains_key(key);
            let holders = keys.entry(key.into()).or_default();
            change(holders);
            let alive = holders.local > 0 || holders.remote;
            if !alive {
                keys.remove(key);
            }
            if alive != was_alive {
                notify(LivelinessEvent {
                    name: scope.name(key),
                    alive,
                });
            }
        });
        let remote = Arc::clone(&local);
        let _posting = owner
            .context
            .board
            .post(&watcher, move |change| match change {
                Change::Came { endpoint, .. } => {
                    local(&endpoint.key, &|holders| holders.local += 1)
                }
                Change::Went { key, .. } => local(key, &|holders| {
                    holders.local = holders.local.saturating_sub(1)
                }),
            })?;
        let on_token = move |key: &str, alive| remote(key, &|holders| holders.remote = alive);
        Ok(Self {
            _posting,
            _declaration: owner.context.network.watch_tokens(watcher.key, on_token),
        })
    }

    pub fn with_callback(
        owner: &Arc<Owner>,
        pattern: &str,
        callback: impl FnMut(&LivelinessEvent) + Send + 'static,
    ) -> Result<Watcher> {
        let mailbox = Mailbox::new();
        let events = Arc::clone(&mailbox);
        let presence = Self::watch(owner, owner.context.scope.pattern(pattern)?, move |event| {
            events.send(event)
        })?;
        Watcher::spawn(owner, pattern.into(), mailbox, presence, callback)
    }
}
