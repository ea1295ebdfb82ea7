//! Logical names, and the keys that they stand for.

use crate::error::{Error, Result};
use crate::transport::network;

/// The longest key, `openember/<robot_id>/<namespace>/<name>`, in bytes.
pub const MAX_KEY: usize = 200;

/// A robot and a namespace.
#[derive(Clone)]
pub struct Scope {
    /// `openember/<robot_id>`, then the namespace if there is one.
    prefix: String,
}

impl Scope {
    pub fn new(robot_id: &str, namespace: &str) -> Result<Self> {
        check_part("robot id", robot_id)?;
        let robot = Self {
            prefix: format!("openember/{robot_id}"),
        };
        match namespace {
            "" | "/" => Ok(robot),
            _ => Ok(Self {
                prefix: robot.private(check("namespace", namespace, false)?)?,
            }),
        }
    }

    /// The scope of a key's [`prefix`](Self::prefix), which may come from any program.
    pub fn parse(prefix: &str) -> Option<(Self, &str, &str)> {
        let rest = prefix.strip_prefix("openember/")?;
        let (robot_id, namespace) = rest.split_once('/').unwrap_or((rest, ""));
        Some((Self::new(robot_id, namespace).ok()?, robot_id, namespace))
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The key of a topic or a service.
    pub fn key(&self, name: &str) -> Result<String> {
        self.private(check("name", name, false)?)
    }

    /// The key of a name in which `*` may stand for one part, and `**` for any number.
    pub fn pattern(&self, pattern: &str) -> Result<String> {
        network::canonical(self.private(check("pattern", pattern, true)?)?)
    }

    /// The key of an unchecked path. Link's own begin with `@`, which no wildcard matches.
    pub fn private(&self, path: &str) -> Result<String> {
        let key = format!("{}/{path}", self.prefix);
        match key.len() {
            ..=MAX_KEY => Ok(key),
            len => Err(Error::invalid(format!(
                "with robot id and namespace a name may have {MAX_KEY} bytes, and this one has {len}"
            ))),
        }
    }

    /// The key at which a context tells the time.
    pub fn clock(&self, context: u64) -> String {
        format!("{}/@clock/{context:016x}", self.prefix)
    }

    /// The key at which a context lists its endpoints.
    pub fn endpoints(&self, context: &str) -> String {
        format!("{}/@endpoints/{context}", self.prefix)
    }

    /// The pattern of those keys, for all contexts of a robot.
    pub fn all_endpoints(robot_id: &str) -> String {
        format!("openember/{robot_id}/**/@endpoints/*")
    }

    /// The logical name of a key, which may come from any program.
    pub fn name(&self, key: &str) -> String {
        printable(key.strip_prefix(&self.prefix).unwrap_or(key))
    }
}

/// Text from another process, without anything that could steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

/// Checks the characters of a name or a pattern, before there is a context that it could be given to.
pub fn check_pattern(pattern: &str) -> Result<()> {
    check("pattern", pattern, true).map(drop)
}

/// Checks a robot id or a node's name.
pub fn check_part(what: &str, text: &str) -> Result<()> {
    let fault = match text.len() {
        0 => Some("it is empty".into()),
        65.. => Some("it may have 64 bytes".into()),
        _ => bad_character(text),
    };
    fault.map_or(Ok(()), |fault| Err(refusal(what, text, &fault)))
}

/// Gives the name without its first slash.
fn check<'a>(what: &str, name: &'a str, wildcards: bool) -> Result<&'a str> {
    let path = name.strip_prefix('/').unwrap_or(name);
    let fault = path.split('/').find_map(|part| match part {
        "" => Some("it is empty, ends with '/' or has two in a row".into()),
        "*" | "**" if wildcards => None,
        _ if part.contains('*') && wildcards => {
            Some("'*' and '**' stand only for whole parts".into())
        }
        "*" | "**" => Some("'*' is allowed only where one listens".into()),
        _ => bad_character(part),
    });
    fault.map_or(Ok(path), |fault| Err(refusal(what, name, &fault)))
}

fn bad_character(part: &str) -> Option<String> {
    let bad = part
        .chars()
        .find(|&c| !c.is_alphanumeric() && !"_-.".contains(c))?;
    Some(format!(
        "{bad:?} is not allowed; use letters, digits, '_', '-' and '.'"
    ))
}

fn refusal(what: &str, text: &str, fault: &str) -> Error {
    let shown: String = text.chars().take(MAX_KEY).collect();
    Error::invalid(format!("{shown:?} is no {what}: {fault}"))
}
