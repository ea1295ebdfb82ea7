//! Link's options, and the zenoh configuration that they stand for.

use std::fs::{self, File, TryLockError};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use serde_json::json;

use crate::error::{Context, Error, Result};
use crate::ipc::directory::Directory;
use crate::sys::lock;
use crate::sys::unshared::Unshared;
use crate::transport::{Board, MAX_MESSAGE};

/// Where a router listens and a client dials, unless the options say otherwise.
pub const DEFAULT_ENDPOINT: &str = "tcp/127.0.0.1:7447";

const ROUTER_SOCKET: &str = "router.socket";
const ROUTER_LOCK: &str = "router.lock";

/// How a context reaches other hosts. In every profile, the processes that share its runtime
/// directory are reached through shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// Opens no network socket unless `listen` or `connect` is set, and joins the runtime
    /// directory's router whenever one runs.
    #[default]
    Auto,
    /// Uses `listen` and `connect` as given, and relays nothing.
    Peer,
    /// The door of its runtime directory to other hosts. It listens on `listen`, or else on
    /// [`DEFAULT_ENDPOINT`].
    Router,
    /// Dials the first of `connect` that answers, or else [`DEFAULT_ENDPOINT`].
    Client,
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut all = [Self::Auto, Self::Peer, Self::Router, Self::Client].into_iter();
        all.find(|profile| format!("{profile:?}").eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{text:?} is no profile: use auto, peer, router or client"
                ))
            })
    }
}

/// Which messages go first where they share a network link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    /// Bulk data.
    Low,
    /// The default.
    #[default]
    Normal,
    /// Commands that must overtake the rest.
    High,
}

/// PEM files for TLS. With these, a context takes `tls/` endpoints and no others.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// The authority that signs the other side's certificate.
    pub ca: PathBuf,
    /// This side's certificate. A listener needs one, and so does each side of mutual TLS.
    pub certificate: Option<PathBuf>,
    /// The certificate's private key.
    pub private_key: Option<PathBuf>,
    /// Whether the dialling side shows a certificate too. A listener then refuses those that do not.
    pub mutual: bool,
}

/// How a context reaches others. `ROPLAT_LINK_PROFILE`, `ROPLAT_LINK_LISTEN` and
/// `ROPLAT_LINK_CONNECT` override the fields of those names.
#[derive(Clone)]
pub struct Options {
    /// The context's part in the network.
    pub profile: Profile,
    /// Endpoints such as `tcp/0.0.0.0:7447` or `tls/robot:7447`, separated by commas.
    pub listen: String,
    /// Endpoints to dial, in the same form.
    pub connect: String,
    /// The time between two attempts to dial.
    pub retry_interval: Duration,
    /// Asked ten times a second while nothing answers. Once it is true, the network is given up.
    pub exit_condition: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    /// Encrypts the links to other hosts.
    pub tls: Option<Tls>,
    /// Meets in this directory, and not in `ROPLAT_RUNTIME_DIR` or the user's default one.
    pub runtime_dir: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            profile: Profile::Auto,
            listen: String::new(),
            connect: String::new(),
            retry_interval: Duration::from_secs(2),
            exit_condition: None,
            tls: None,
            runtime_dir: None,
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Options").field("profile", &self.profile))
            .field("listen", &self.listen)
            .field("connect", &self.connect)
            .field("retry_interval", &self.retry_interval)
            .field("tls", &self.tls)
            .field("runtime_dir", &self.runtime_dir)
            .finish_non_exhaustive()
    }
}

/// Options that have been checked, with the environment and the defaults applied.
pub(crate) struct Settings {
    pub options: Options,
    pub listen: Vec<String>,
    pub connect: Vec<String>,
    /// The id of the runtime directory.
    pub host: u64,
    directory: Directory,
    /// The router's socket is named through this, since a socket's path has 107 bytes at most.
    handle: File,
    /// Held by a router.
    office: Option<Unshared>,
}

impl Settings {
    /// A guest passes over the variables that would make it listen, which are meant for the robot.
    pub fn new(mut options: Options, directory: &Directory, is_guest: bool) -> Result<Self> {
        let listens =
            |name, text: &str| name == "LISTEN" || matches!(text.parse(), Ok(Profile::Router));
        let variable = |name| variable(name).filter(|text| !(is_guest && listens(name, text)));
        options.profile = variable("PROFILE").map_or(Ok(options.profile), |text| text.parse())?;
        let scheme = if options.tls.is_some() { "tls" } else { "tcp" };
        let endpoints = |name, given: &str, default_for| {
            let mut text = variable(name).unwrap_or_else(|| given.into());
            if text.trim().is_empty() && options.profile == default_for {
                text = DEFAULT_ENDPOINT.replace("tcp", scheme);
            }
            let all = text
                .split(',')
                .map(str::trim)
                .filter(|endpoint| !endpoint.is_empty());
            all.map(|endpoint| check_endpoint(endpoint, scheme))
                .collect::<Result<Vec<_>>>()
        };
        let listen = endpoints("LISTEN", &options.listen, Profile::Router)?;
        let connect = endpoints("CONNECT", &options.connect, Profile::Client)?;
        if options.profile == Profile::Client && !listen.is_empty() {
            return Err(Error::invalid(
                "a client does not listen: use the profile Peer or Router",
            ));
        }
        if !(1..=3_600_000).contains(&options.retry_interval.as_millis()) {
            return Err(Error::invalid(
                "retry_interval must be from a millisecond to an hour",
            ));
        }
        options
            .tls
            .as_ref()
            .map_or(Ok(()), |tls| tls.check(!listen.is_empty()))?;
        let handle = File::open(&directory.path).on_path("open", &directory.path)?;
        let office = (options.profile == Profile::Router)
            .then(|| take_office(directory))
            .transpose()?;
        Ok(Self {
            options,
            listen,
            connect,
            host: Board::host(directory)?,
            directory: directory.clone(),
            handle,
            office,
        })
    }

    /// Has a later session listen on the port that the system has chosen for a lone port of 0.
    pub fn keep_ports(&mut self, listening: &[String]) {
        if let ([endpoint], Some(chosen)) = (&mut self.listen[..], listening.first())
            && let (Some(host), Some((_, port))) =
                (endpoint.strip_suffix(":0"), chosen.rsplit_once(':'))
        {
            *endpoint = format!("{host}:{port}");
        }
    }

    pub fn has_endpoints(&self) -> bool {
        !self.listen.is_empty() || !self.connect.is_empty()
    }

    /// Whether the runtime directory has a router that this context would join.
    pub fn finds_router(&self) -> bool {
        self.options.profile == Profile::Auto && Self::has_router(&self.directory)
    }

    pub fn has_router(directory: &Directory) -> bool {
        let file = directory.open(&directory.path.join(ROUTER_LOCK), false);
        (file.ok().flatten()).is_some_and(|file| lock::is_held(&file).unwrap_or(false))
    }

    /// What a context with these options dials, apart from the router of its own host.
    pub fn dialled(options: &Options) -> Option<String> {
        let profile = variable("PROFILE").map_or(Ok(options.profile), |text| text.parse());
        (variable("CONNECT").or_else(|| Some(options.connect.clone())))
            .filter(|endpoints| !endpoints.trim().is_empty())
            .or_else(|| matches!(profile, Ok(Profile::Client)).then(|| DEFAULT_ENDPOINT.into()))
    }

    /// Tells the runtime directory's processes, if this is its router, that the socket is open.
    pub fn open_office(&self) -> Result<()> {
        let (Some(office), socket) = (&self.office, self.directory.path.join(ROUTER_SOCKET)) else {
            return Ok(());
        };
        self.directory.set_access(&socket, 0o600)?;
        lock::hold(office.file()).on_path("lock", &socket)
    }

    pub fn config(&self) -> zenoh::Result<zenoh::Config> {
        let socket = format!(
            "unixsock-stream//proc/self/fd/{}/{ROUTER_SOCKET}",
            self.handle.as_raw_fd()
        );
        let (mut listen, mut connect) = (self.listen.clone(), self.connect.clone());
        let profile = self.options.profile;
        match profile {
            Profile::Router => listen.push(socket),
            Profile::Auto => {
                connect.push(socket + "#retry_period_init_ms=250;retry_period_max_ms=250")
            }
            Profile::Peer | Profile::Client => {}
        }
        // How long opening waits for what it dials. A router would always wait that long.
        let delay = if profile == Profile::Router || self.connect.is_empty() && !self.finds_router()
        {
            0
        } else {
            250
        };
        let retry = self.options.retry_interval.as_millis() as u64;
        let mut config = json!({
            "mode": match profile {
                Profile::Auto | Profile::Peer => "peer",
                Profile::Router => "router",
                Profile::Client => "client",
            },
            "listen": { "endpoints": listen },
            "connect": {
                "endpoints": connect,
                "retry": { "period_init_ms": retry, "period_max_ms": retry, "period_increase_factor": 1 },
            },
            "scouting": { "delay": delay, "multicast": { "enabled": false }, "gossip": { "autoconnect": [] } },
            "timestamping": { "enabled": false },
            "transport": {
                // Another crate of the program may have turned the feature on.
                "shared_memory": { "enabled": false },
                "link": {
                    "protocols": [if self.options.tls.is_some() { "tls" } else { "tcp" }, "unixsock-stream"],
                    // The time for one whole message. A silent peer is dropped after as long, by its lease.
                    "tx": { "queue": { "congestion_control": { "block": { "wait_before_close": 10_000_000 } } } },
                    "rx": { "max_message_size": MAX_MESSAGE + (1 << 20) },
                },
            },
        });
        let region = format!("{:016x}", self.host);
        match profile {
            Profile::Auto => config["region_name"] = region.into(),
            // A router relays between regions, but not between the peers of one.
            Profile::Router => {
                config["gateway"] = json!({ "south": [
                    { "filters": [{ "modes": ["peer"], "region_names": [region] }] },
                    { "filters": [{ "modes": ["peer", "client"] }] },
                ] });
            }
            Profile::Peer | Profile::Client => {}
        }
        if let Some(Tls {
            ca,
            certificate,
            private_key,
            mutual,
        }) = &self.options.tls
        {
            config["transport"]["link"]["tls"] = json!({
                "root_ca_certificate": ca,
                "enable_mtls": mutual,
                "listen_certificate": certificate,
                "listen_private_key": private_key,
                "connect_certificate": certificate,
                "connect_private_key": private_key,
            });
        }
        zenoh::Config::from_json5(&config.to_string())
    }
}

impl Tls {
    fn check(&self, listens: bool) -> Result<()> {
        if (listens || self.mutual) && (self.certificate.is_none() || self.private_key.is_none()) {
            return Err(Error::invalid(
                "a TLS listener, and each side of mutual TLS, needs a certificate and its private key",
            ));
        }
        for path in [&self.ca]
            .into_iter()
            .chain(&self.certificate)
            .chain(&self.private_key)
        {
            let text = fs::read(path).on_path("read", path)?;
            if path.to_str().is_none() || !String::from_utf8_lossy(&text).contains("-----BEGIN ") {
                return Err(Error::invalid(format!(
                    "{path:?} is no PEM file with a UTF-8 name"
                )));
            }
        }
        Ok(())
    }
}

fn variable(name: &str) -> Option<String> {
    let text = env::var(format!("ROPLAT_LINK_{name}"));
    text.ok().filter(|text| !text.is_empty())
}

fn check_endpoint(endpoint: &str, scheme: &str) -> Result<String> {
    let is_host = |host: &str| {
        !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".-_:[]%".contains(c))
    };
    let address = endpoint
        .strip_prefix(scheme)
        .and_then(|rest| rest.strip_prefix('/')?.rsplit_once(':'));
    if address.is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok()) {
        return Ok(endpoint.into());
    }
    let why = if scheme == "tls" {
        "TLS is on"
    } else {
        "TLS is off"
    };
    Err(Error::invalid(format!(
        "{endpoint:?} is no endpoint here: {why}, so write {scheme}/HOST:PORT"
    )))
}

/// Becomes the one router of a runtime directory.
fn take_office(directory: &Directory) -> Result<Unshared> {
    let path = directory.path.join(ROUTER_LOCK);
    let file = directory.open(&path, true)?.expect("a file was created");
    // It may be the file of another user of the group, who has set its mode.
    let _ = directory.set_access(&path, 0o600);
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::Error(error)) => return Err(error).on_path("lock", &path),
        Err(TryLockError::WouldBlock) => {
            let place = directory.path.parent().unwrap_or(&directory.path).display();
            return Err(Error::InUse(
                format!("{place} already has a router; the profile Auto joins it").into(),
            ));
        }
    }
    // Zenoh's own lock passes to the children of a router, and would outlive it there.
    let _ = fs::remove_file(directory.path.join(format!("{ROUTER_SOCKET}.lock")));
    Unshared::new(file).on_path("lock", &path)
}
