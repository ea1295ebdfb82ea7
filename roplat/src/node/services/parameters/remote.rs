//! The services `/parameter/<node>/get` and `/parameter/<node>/set`, and their clients.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::{Parameters, Value, typed};
use crate::error::{Error, Result};
use crate::link::{Client, Codec, Owner, Service, check_part, printable, raw};
use crate::msgs::common::v1::Status;
use crate::msgs::parameter::v1::{
    GetParameterRequest, GetParameterResponse, Parameter, ParameterDescriptor, SetParameterRequest,
    SetParameterResponse,
};
use crate::node::services::identity::{Identity, status};
use crate::node::{Node, Probe};

fn service(node: &str, verb: &str) -> String {
    format!("/parameter/{node}/{verb}")
}

/// The name and the value in a message.
fn unpack(parameter: &Parameter) -> Result<(String, Value)> {
    let name = parameter
        .definition
        .as_ref()
        .map(|definition| definition.name.clone())
        .unwrap_or_default();
    match parameter.value.as_ref().and_then(Value::from_message) {
        Some(value) => Ok((name, value)),
        None => Err(Error::invalid(format!(
            "no value is given for the parameter {name:?}"
        ))),
    }
}

impl Parameters {
    pub(in crate::node::services) fn serve(&self) -> Result<[Service; 2]> {
        let (owner, getter, setter) = (&self.0.identity.owner, self.clone(), self.clone());
        Ok([
            Service::typed(owner, &service(&owner.name, "get"), move |request| {
                Ok::<_, Infallible>(getter.answer_get(request))
            })?,
            Service::typed(owner, &service(&owner.name, "set"), move |request| {
                Ok::<_, Infallible>(setter.answer_set(request))
            })?,
        ])
    }

    fn answer_get(&self, request: &GetParameterRequest) -> GetParameterResponse {
        let found = self.check_addressee(&request.node_name).and_then(|()| {
            let table = self.table()?;
            let names: Vec<_> = if request.names.is_empty() {
                table.declared.keys().collect()
            } else {
                request.names.iter().collect()
            };
            names
                .into_iter()
                .map(|name| {
                    table
                        .find(name)
                        .map(|(declaration, value)| declaration.message(value))
                })
                .collect()
        });
        let header = self.0.identity.header(request.header.as_ref());
        GetParameterResponse {
            header,
            status: status(&found),
            parameters: found.unwrap_or_default(),
        }
    }

    fn answer_set(&self, request: &SetParameterRequest) -> SetParameterResponse {
        let set = self.check_addressee(&request.node_name).and_then(|()| {
            let values = request
                .parameters
                .iter()
                .map(unpack)
                .collect::<Result<_>>()?;
            self.change(&mut *self.table()?, values)
        });
        let header = self.0.identity.header(request.header.as_ref());
        SetParameterResponse {
            header,
            status: status(&set),
            parameters: set.unwrap_or_default(),
        }
    }

    fn check_addressee(&self, node: &str) -> Result<()> {
        match &self.0.identity.owner.name {
            own if node.is_empty() || node == own => Ok(()),
            own => Err(Error::invalid(format!(
                "the request is for {node:?}, and this is {own}"
            ))),
        }
    }
}

/// The parameters of another node, on any host. A refusal is an [`Error::InvalidArgument`] with its reason.
///
/// A timeout of `None` is for ever.
pub struct RemoteParameters {
    node: String,
    identity: Arc<Identity>,
    getter: Client<GetParameterRequest, GetParameterResponse>,
    setter: Client<SetParameterRequest, SetParameterResponse>,
}

impl Node {
    /// The way to the parameters of the node with this name, which may start later.
    pub fn parameters_of(&self, node: &str) -> Result<RemoteParameters> {
        RemoteParameters::open(Arc::clone(&self.0.services.identity), node)
    }
}

impl Probe {
    /// The way to the parameters of the node with this name, which may start later.
    pub fn parameters_of(&self, node: &str) -> Result<RemoteParameters> {
        RemoteParameters::open(Identity::new(&self.0), node)
    }
}

fn client<Request: Codec, Reply: Codec>(
    owner: &Arc<Owner>,
    name: &str,
) -> Result<Client<Request, Reply>> {
    let types = [&Request::message_type(), &Reply::message_type()];
    raw::Client::open(owner, name, types).map(Client::new)
}

impl RemoteParameters {
    /// Waits until the node is known, or fails with [`Error::NoServer`].
    pub fn wait_for_server(&self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.getter.wait_for_server(timeout)
    }

    fn open(identity: Arc<Identity>, node: &str) -> Result<Self> {
        check_part("node name", node)?;
        Ok(Self {
            node: node.into(),
            getter: client(&identity.owner, &service(node, "get"))?,
            setter: client(&identity.owner, &service(node, "set"))?,
            identity,
        })
    }

    /// One parameter's value, in a type that [`Parameters::get`] takes.
    pub fn get<T: TryFrom<Value>>(
        &self,
        name: &str,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<T> {
        let parameter = self.describe(&[name], timeout)?.pop().unwrap_or_default();
        typed(name, unpack(&parameter)?.1)
    }

    /// All parameters and their values at one moment.
    pub fn all(&self, timeout: impl Into<Option<Duration>>) -> Result<BTreeMap<String, Value>> {
        let parameters = self.describe(&[], timeout)?;
        Ok(parameters.iter().flat_map(unpack).collect())
    }

    /// The definitions and values of these parameters, or with no names of all.
    pub fn describe(
        &self,
        names: &[&str],
        timeout: impl Into<Option<Duration>>,
    ) -> Result<Vec<Parameter>> {
        let names = names.iter().map(|&name| name.into()).collect();
        let request = GetParameterRequest {
            header: self.identity.header(None),
            node_name: self.node.clone(),
            names,
        };
        let response = self.getter.call(request, timeout)?;
        check(response.status).map(|()| response.parameters)
    }

    /// Sets one parameter.
    pub fn set(
        &self,
        name: &str,
        value: impl Into<Value>,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<()> {
        self.set_all([(name, value.into())], timeout)
    }

    /// Sets several parameters at one moment, or none if one of them cannot take its value.
    pub fn set_all<S: Into<String>>(
        &self,
        values: impl IntoIterator<Item = (S, Value)>,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<()> {
        let pack = |(name, value): (S, Value)| Parameter {
            definition: Some(ParameterDescriptor {
                name: name.into(),
                ..ParameterDescriptor::default()
            }),
            value: Some(value.into()),
        };
        let parameters = values.into_iter().map(pack).collect();
        let request = SetParameterRequest {
            header: self.identity.header(None),
            node_name: self.node.clone(),
            parameters,
        };
        check(self.setter.call(request, timeout)?.status)
    }
}

fn check(status: Option<Status>) -> Result<()> {
    status
        .filter(|status| status.code != 0)
        .map_or(Ok(()), |status| {
            Err(Error::invalid(printable(&status.message)))
        })
}
