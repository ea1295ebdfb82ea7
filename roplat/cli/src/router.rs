//! `roplat router`.

use std::io::Write;
use std::path::PathBuf;

use roplat::RuntimeOptions;
use roplat::link::{Context, Options, Profile, Tls};

use crate::Result;

/// Be the door between this runtime directory and other hosts, for all robots, until Ctrl-C
#[derive(clap::Args)]
pub(crate) struct Router {
    /// Listen here, as in tcp/0.0.0.0:7447 [default: tcp/127.0.0.1:7447]
    #[arg(short, long, value_name = "ENDPOINT")]
    listen: Vec<String>,
    /// Dial another router, for as long as it takes
    #[arg(short, long, value_name = "ENDPOINT")]
    connect: Vec<String>,
    /// Use TLS and trust this authority; endpoints then begin with tls/
    #[arg(long, value_name = "PEM", requires_all = ["certificate", "key"])]
    ca: Option<PathBuf>,
    /// The router's own certificate
    #[arg(long, value_name = "PEM", requires = "ca")]
    certificate: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "PEM", requires = "ca")]
    key: Option<PathBuf>,
    /// Refuse those who dial without a certificate from the authority
    #[arg(long, requires = "ca")]
    mutual: bool,
}

impl Router {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        // The variable is meant for the nodes of a shell, and would turn this into one of them.
        let profile = std::env::var("ROPLAT_LINK_PROFILE").unwrap_or_default();
        if !profile.is_empty() && profile.parse::<Profile>()? != Profile::Router {
            return Err(
                format!("ROPLAT_LINK_PROFILE is {profile}; unset it to run a router").into(),
            );
        }
        let link = Options {
            profile: Profile::Router,
            listen: self.listen.join(","),
            connect: self.connect.join(","),
            tls: self.ca.map(|ca| Tls {
                ca,
                certificate: self.certificate,
                private_key: self.key,
                mutual: self.mutual,
            }),
            ..Options::default()
        };
        let context = Context::new(RuntimeOptions {
            link,
            .."router".into()
        })?;
        for endpoint in context.listening() {
            writeln!(out, "listening on {endpoint}")?;
        }
        out.flush()?;
        Ok(context.spin()?)
    }
}
