//! The identity of a channel across processes.

use std::fmt;
use std::str::FromStr;

use super::name;
use crate::comm::Shareable;
use crate::error::{Error, Result};
use crate::schema::{Schema, SchemaId};

const SCHEME: &str = "roplat-ipc://";
const MAX_TEXT: usize = 1024;

/// `roplat-ipc://<namespace>/<endpoint>?msg=<schema id>&v=<version>`, with the id in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Uri {
    name: String,
    schema_id: SchemaId,
    version: u32,
}

impl Uri {
    /// The URI of the channel `name`, such as `lab/pose`, that carries `T`.
    pub fn of<T: Shareable + ?Sized>(name: &str) -> Result<Self> {
        Self::new(name, &T::schema())
    }

    /// The URI of the channel `name` that carries `schema`.
    pub fn new(name: &str, schema: &Schema) -> Result<Self> {
        name::check(name)?;
        Ok(Self {
            name: name.into(),
            schema_id: schema.id(),
            version: schema.version(),
        })
    }

    /// The channel's name: its namespace and endpoint.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id of what the channel carries.
    pub fn schema_id(&self) -> SchemaId {
        self.schema_id
    }

    /// The version of what the channel carries.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The name, if the URI is meant for `schema`.
    pub(super) fn name_for(&self, schema: &Schema) -> Result<&str> {
        let (id, version) = (schema.id(), schema.version());
        if (id, version) == (self.schema_id, self.version) {
            return Ok(&self.name);
        }
        let difference = format!(
            "this end has {}, which is msg={id:016x}&v={version}",
            schema.name()
        );
        Err(Error::SchemaMismatch {
            channel: self.to_string().into(),
            difference: difference.into(),
        })
    }

    /// Whether `text` is meant as a URI, and not as a plain name.
    pub(super) fn is_meant(text: &str) -> bool {
        text.contains("://")
    }
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{SCHEME}{}?msg={:016x}&v={}",
            self.name, self.schema_id, self.version
        )
    }
}

impl FromStr for Uri {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_TEXT {
            return Err(Error::invalid(format!(
                "a URI may have {MAX_TEXT} bytes, not {}",
                text.len()
            )));
        }
        let bad = |cause: &str| Error::invalid(format!("{text:?} is no channel URI: {cause}"));
        let rest = match text.trim().split_at_checked(SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SCHEME) => rest,
            _ => return Err(bad("it must begin with roplat-ipc://")),
        };
        let (name, query) = rest
            .split_once('?')
            .ok_or_else(|| bad("it lacks ?msg=<schema id>"))?;
        name::check(name)?;

        let (mut schema_id, mut version) = (None, None);
        for parameter in query.to_ascii_lowercase().split('&') {
            match parameter.split_once('=') {
                Some(("msg", id)) if schema_id.is_none() => {
                    let id = u64::from_str_radix(id.strip_prefix("0x").unwrap_or(id), 16);
                    schema_id =
                        Some(id.map_err(|_| bad("msg must be up to 16 hexadecimal digits"))?);
                }
                Some(("v", number)) if version.is_none() => {
                    version = Some(
                        number
                            .parse()
                            .map_err(|_| bad("v must be a whole number"))?,
                    );
                }
                _ => {
                    return Err(bad(&format!(
                        "{parameter:?} is unknown or repeated; give msg and v once each"
                    )));
                }
            }
        }
        let schema_id = schema_id.ok_or_else(|| bad("it lacks msg=<schema id>"))?;
        Ok(Self {
            name: name.into(),
            schema_id,
            version: version.unwrap_or(1),
        })
    }
}
