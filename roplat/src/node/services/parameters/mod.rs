//! A node's parameters.

mod declaration;
mod file;
mod remote;
mod value;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub use declaration::Declaration;
pub use remote::RemoteParameters;
pub use value::Value;

use super::identity::Identity;
use crate::error::{Error, Result};
use crate::link::{Listeners, Mailbox, Publisher, Watcher};
use crate::msgs::parameter::v1::parameter_event::EventType;
use crate::msgs::parameter::v1::{Parameter, ParameterEvent};
use crate::transport::lock;

type Values = Vec<(String, Value)>;

/// The parameters of one node. Clones are the same ones.
#[derive(Clone)]
pub struct Parameters(Arc<Shared>);

struct Shared {
    identity: Arc<Identity>,
    events: Publisher<ParameterEvent>,
    table: Mutex<Table>,
    listeners: Listeners<Values>,
}

#[derive(Default)]
struct Table {
    declared: BTreeMap<String, (Declaration, Value)>,
    /// For parameters that are still to be declared, each with its file.
    first_values: BTreeMap<String, (Value, PathBuf)>,
}

impl Table {
    fn find(&self, name: &str) -> Result<&(Declaration, Value)> {
        self.declared
            .get(name)
            .ok_or_else(|| Error::invalid(format!("there is no parameter {name:?}")))
    }
}

impl Parameters {
    pub(super) fn new(identity: &Arc<Identity>, events: Publisher<ParameterEvent>) -> Result<Self> {
        let identity = Arc::clone(identity);
        let parameters = Self(Arc::new(Shared {
            identity,
            events,
            table: Mutex::default(),
            listeners: Listeners::default(),
        }));
        if let Some(path) = env::var_os("ROPLAT_PARAMETERS").filter(|path| !path.is_empty()) {
            parameters.load(path)?;
        }
        Ok(parameters)
    }

    /// Takes first values from this node's table in a TOML file, as `ROPLAT_PARAMETERS` does.
    ///
    /// Parameters that have been declared already are [set](Self::set_all) at once.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let values = file::read(path, &self.0.identity.owner.name)?;
        let mut table = self.table()?;
        let (now, later): (Values, Values) = values
            .into_iter()
            .partition(|(name, _)| table.declared.contains_key(name));
        self.change(&mut table, now)
            .map_err(|error| in_file(path, &error))?;
        table.first_values.extend(
            later
                .into_iter()
                .map(|(name, value)| (name, (value, path.into()))),
        );
        Ok(())
    }

    /// Adds a parameter. Its value is the one from a loaded file, which must fit, or else its default.
    pub fn declare(&self, declaration: Declaration) -> Result<()> {
        declaration.check()?;
        let (mut table, name) = (self.table()?, declaration.name.clone());
        if table.declared.contains_key(&name) {
            return Err(Error::InUse(
                format!("the parameter {name} has been declared already").into(),
            ));
        }
        let value = match table.first_values.get(&name) {
            Some((value, path)) => declaration
                .admit(value.clone())
                .map_err(|error| in_file(path, &error))?,
            None => declaration.default.clone(),
        };
        self.announce(EventType::Declared, vec![declaration.message(&value)]);
        table.declared.insert(name, (declaration, value));
        Ok(())
    }

    /// A parameter's value, as a `bool`, `i64`, `u64`, `f64`, `String`, `Vec<u8>` or [`Value`].
    pub fn get<T: TryFrom<Value>>(&self, name: &str) -> Result<T> {
        typed(name, self.table()?.find(name)?.1.clone())
    }

    /// All parameters and their values at one moment.
    pub fn all(&self) -> Result<BTreeMap<String, Value>> {
        Ok(self
            .table()?
            .declared
            .iter()
            .map(|(name, (_, value))| (name.clone(), value.clone()))
            .collect())
    }

    /// Sets one parameter.
    pub fn set(&self, name: &str, value: impl Into<Value>) -> Result<()> {
        self.set_all([(name, value.into())])
    }

    /// Sets several parameters at one moment, or none if one of them cannot take its value.
    pub fn set_all<S: Into<String>>(
        &self,
        values: impl IntoIterator<Item = (S, Value)>,
    ) -> Result<()> {
        let values = values
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .collect();
        self.change(&mut *self.table()?, values).map(drop)
    }

    /// Calls `callback` after each change, by this node or another, with the values that were set together.
    pub fn watch(
        &self,
        mut callback: impl FnMut(&[(String, Value)]) + Send + 'static,
    ) -> Result<Watcher> {
        let (owner, mailbox) = (&self.0.identity.owner, Mailbox::new());
        owner.context.check_open()?;
        let listener = self.0.listeners.pass_to(&mailbox);
        Watcher::spawn(
            owner,
            "the parameters".into(),
            mailbox,
            listener,
            move |values: &Values| callback(values),
        )
    }

    fn table(&self) -> Result<MutexGuard<'_, Table>> {
        match self.0.identity.owner.context.is_inherited() {
            true => Err(Error::Forked),
            false => Ok(lock(&self.0.table)),
        }
    }

    fn change(&self, table: &mut Table, mut values: Values) -> Result<Vec<Parameter>> {
        let mut messages = Vec::new();
        for (name, value) in &mut values {
            let (declaration, _) = table.find(name)?;
            if declaration.read_only {
                return Err(Error::invalid(format!("the parameter {name} is read-only")));
            }
            *value = declaration.admit(value.clone())?;
            messages.push(declaration.message(value));
        }
        for (name, value) in &values {
            table
                .declared
                .entry(name.clone())
                .and_modify(|(_, old)| *old = value.clone());
        }
        if !values.is_empty() {
            self.announce(EventType::Changed, messages.clone());
            self.0.listeners.tell(&values);
        }
        Ok(messages)
    }

    fn announce(&self, event: EventType, parameters: Vec<Parameter>) {
        let (header, node_name) = (
            self.0.identity.header(None),
            self.0.identity.owner.name.clone(),
        );
        let event = ParameterEvent {
            header,
            node_name,
            event_type: event.into(),
            parameters,
            deleted_names: Vec::new(),
        };
        // The change stands whether or not anybody can be told.
        let _ = self.0.events.publish(event);
    }
}

fn typed<T: TryFrom<Value>>(name: &str, value: Value) -> Result<T> {
    let (kind, wanted) = (value.kind(), std::any::type_name::<T>());
    T::try_from(value).map_err(|_| {
        Error::invalid(format!(
            "the parameter {name} has the type {kind:?}, and is no {wanted}"
        ))
    })
}

fn in_file(path: &Path, error: &Error) -> Error {
    Error::invalid(format!("{}: {error}", path.display()))
}
