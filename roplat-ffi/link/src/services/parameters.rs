//! The parameters of a node itself, and those of others.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roplat::Error;
use roplat::msgs::parameter::v1::{ParameterType, ParameterValue};
use roplat::node::{self, RemoteParameters};
use roplat_ffi::support::{Code, Failed, Outcome, guard, null, text};

use super::value::{Declaration, Definition, Parameter, ParameterList, Value};
use super::variant;
use crate::callback::{Callback, Refusal, Release, Verdict};
use crate::handle::{Handle, Object, cloned, create, is_no};
use crate::string::{Str, items, path};

#[derive(Clone)]
pub enum Parameters {
    Own(node::Parameters),
    Remote(Arc<RemoteParameters>),
}

impl Parameters {
    /// Waits for another node while the handle is open, and gives the time that is left for a call.
    fn reach(handle: *mut Handle, timeout_ns: u64) -> Outcome<(Self, Duration)> {
        const NAP: Duration = Duration::from_millis(20);
        let start = Instant::now();
        let left = || Duration::from_nanos(timeout_ns).saturating_sub(start.elapsed());
        loop {
            match cloned!(handle, Parameters) {
                Self::Remote(remote)
                    if left() > NAP
                        && remote
                            .wait_for_server(NAP)
                            .is_err_and(|error| matches!(error, Error::NoServer { .. })) => {}
                reached => return Ok((reached, left())),
            }
        }
    }

    fn own(self) -> Outcome<node::Parameters> {
        match self {
            Self::Own(own) => Ok(own),
            Self::Remote(_) => Err(is_no("node's own parameters")),
        }
    }

    fn get<T>(&self, name: &str, timeout: Duration) -> Outcome<node::Value>
    where
        T: TryFrom<node::Value> + Into<node::Value>,
    {
        Ok(match self {
            Self::Own(own) => own.get::<T>(name)?.into(),
            Self::Remote(remote) => remote.get::<T>(name, timeout)?.into(),
        })
    }
}

fn value_of(message: Option<&ParameterValue>) -> Option<node::Value> {
    node::Value::from_message(message?)
}

fn show(
    values: &[(String, node::Value)],
    callback: &Callback<ParameterList>,
) -> Result<(), Refusal> {
    let items = values.iter().map(|(name, value)| Parameter {
        name: Str::of(name),
        value: Value::of(value),
    });
    let items: Vec<_> = items.collect();
    callback.call(&ParameterList {
        items: items.as_ptr(),
        count: items.len(),
    })
}

/// Stores a handle of the parameters of the node `name`, which may start later and on any host, or
/// with null of the node's own. Timeouts count only for the first kind, and closing does not cut them short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_open_parameters(
    node: *mut Handle,
    name: *const c_char,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        let node = cloned!(node, Node);
        Ok(Object::Parameters(match name.is_null() {
            true => Parameters::Own(node.parameters().clone()),
            // SAFETY: the caller passes a C string.
            false => Parameters::Remote(Arc::new(
                node.parameters_of(unsafe { text(name, "name") }?)?,
            )),
        }))
    })
}

/// Takes first values for a node's own parameters from its table in a TOML file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_load_parameters(
    parameters: *mut Handle,
    file: *const c_char,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a C string or null.
        let file = unsafe { path(file) }.ok_or_else(|| Failed::invalid("no file is named"))?;
        Ok(cloned!(parameters, Parameters).own()?.load(file)?)
    })
}

/// Adds to a node's own parameters. The value is the one from a loaded file, or else the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_declare_parameter(
    parameters: *mut Handle,
    declaration: Option<&Declaration>,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a valid declaration.
        let declaration = unsafe { declaration.ok_or_else(|| null("declaration"))?.read() }?;
        Ok(cloned!(parameters, Parameters)
            .own()?
            .declare(declaration)?)
    })
}

/// Shows a parameter's value as a `roplat_value_type`. An integer is taken for any number where it fits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_get_parameter(
    parameters: *mut Handle,
    name: *const c_char,
    value_type: u32,
    timeout_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Value) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a C string or null, and a callback with its pointer.
        let (name, callback) = unsafe { (text(name, "name")?, Callback::visitor(callback, user)?) };
        let wanted = (value_type != 0).then(|| variant(value_type, "type of value"));
        let get = match wanted.transpose()?.unwrap_or_default() {
            ParameterType::Unspecified => Parameters::get::<node::Value>,
            ParameterType::Bool => Parameters::get::<bool>,
            ParameterType::Int64 => Parameters::get::<i64>,
            ParameterType::Uint64 => Parameters::get::<u64>,
            ParameterType::Double => Parameters::get::<f64>,
            ParameterType::String => Parameters::get::<String>,
            ParameterType::Bytes => Parameters::get::<Vec<u8>>,
        };
        let (parameters, left) = Parameters::reach(parameters, timeout_ns)?;
        let value = get(&parameters, name, left)?;
        Ok(callback.call(&Value::of(&value))?)
    })
}

/// Sets several parameters at one moment, or none if one of them cannot take its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_set_parameters(
    parameters: *mut Handle,
    values: *const Parameter,
    count: usize,
    timeout_ns: u64,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes `count` valid parameters.
        let values: Vec<_> = unsafe {
            let read = |given: &Parameter| Ok((given.name.text("name")?, given.value.read()?));
            items(values, count, "values")?
                .iter()
                .map(read)
                .collect::<Outcome<_>>()?
        };
        Ok(match Parameters::reach(parameters, timeout_ns)? {
            (Parameters::Own(own), _) => own.set_all(values),
            (Parameters::Remote(remote), left) => remote.set_all(values, left),
        }?)
    })
}

/// Shows all of a node's own parameters, by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_list_parameters(
    parameters: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const ParameterList) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let all = Vec::from_iter(cloned!(parameters, Parameters).own()?.all()?);
        Ok(show(&all, &callback)?)
    })
}

/// Shows each parameter of another node, with its declaration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_describe_parameters(
    parameters: *mut Handle,
    timeout_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Definition) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let (Parameters::Remote(remote), left) = Parameters::reach(parameters, timeout_ns)? else {
            return Err(is_no("other node's parameters"));
        };
        for parameter in remote.describe(&[], left)? {
            let known = parameter.definition.unwrap_or_default();
            let Some(value) = value_of(parameter.value.as_ref()) else {
                continue;
            };
            let default = value_of(known.default_value.as_ref());
            let allowed: Vec<_> = known.allowed_values.iter().map(Str::of).collect();
            let range = known.range.unwrap_or_default();
            let declaration = Declaration {
                name: Str::of(&known.name),
                default_value: Value::of(default.as_ref().unwrap_or(&value)),
                description: Str::of(&known.description),
                has_range: known.range.is_some(),
                least: range.from_value,
                most: range.to_value,
                allowed: allowed.as_ptr(),
                allowed_count: allowed.len(),
                read_only: known.read_only,
            };
            callback.call(&Definition {
                declaration,
                value: Value::of(&value),
            })?;
        }
        Ok(())
    })
}

/// Calls `callback` after each change of a node's own parameters, with those that were set together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_watch_parameters(
    parameters: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const ParameterList) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let (own, callback) = (
            cloned!(parameters, Parameters).own()?,
            callback.for_thread()?,
        );
        let watcher =
            own.watch(move |values| show(values, &callback).unwrap_or_else(Refusal::report));
        Ok(Object::Watcher(watcher?))
    })
}
