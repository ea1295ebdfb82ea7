//! `roplat call`.

use std::io::Write;
use std::time::{Duration, Instant};

use roplat::link::MessageType;

use crate::format::{Format, Style, TypeName, UNTYPED};
use crate::robot::{Choice, Robot};
use crate::topic::{Role, best_types};
use crate::watcher::seconds;
use crate::{Result, names, terminal};

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Call a service with a request, written as JSON, and print the reply
#[derive(clap::Args)]
pub(crate) struct Call {
    /// The service
    #[arg(add = names::services())]
    service: String,
    /// The request, as `echo --json` would print it
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    request: String,
    /// The request's type, for a server that announces none: as for `pub`
    #[arg(long = "type", value_name = "TYPE")]
    request_type: Option<TypeName>,
    /// The reply's type [default: text, or else bytes]
    #[arg(long, value_name = "TYPE", requires = "request_type")]
    reply_type: Option<TypeName>,
    /// The longest wait for a server, and again for its reply
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    timeout: Duration,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    choice: Choice,
}

impl Call {
    pub(super) fn run(self, out: &mut impl Write) -> Result {
        let mut finder = self.choice.finder();
        let place = finder.require_place(&self.service)?;
        let session = finder.scout.session(place)?;
        let [request, reply] = match (&self.request_type, &self.reply_type) {
            (Some(request), Some(reply)) => [request.resolve(&session)?, reply.resolve(&session)?],
            (Some(request), None) => [request.resolve(&session)?, UNTYPED],
            (None, _) => self.announced_types(&session)?,
        };
        let payload = Format::of(&request).compose(&self.request)?;
        let client = (session.probe).create_client(&self.service, &request, &reply)?;
        let answer = client.call(payload, self.timeout)?;
        let line = (self.style.line(&Format::of(&reply), &answer))
            .map_err(|error| format!("the reply is no {}: {error}", reply.name))?;
        Ok(out.write_all(&line)?)
    }

    /// Those of a server, or else of a client, since a stock zenoh server announces none.
    fn announced_types(&self, robot: &dyn Robot) -> Result<[MessageType; 2]> {
        let (name, deadline) = (&self.service, Instant::now() + self.timeout);
        let mut has_told = false;
        loop {
            let mut sides = robot.sides(name)?;
            sides.retain(|side| {
                side.role == Role::Server || side.role == Role::Client && !side.is_tool
            });
            if let [request, reply] = best_types(&sides) {
                return Ok([request.clone(), reply.clone()]);
            } else if !std::mem::replace(&mut has_told, true) {
                let (place, suggestion) = (robot.place(), names::suggestion_in(robot, name));
                terminal::note(format_args!(
                    "waiting for a server of '{name}' in {place}{suggestion}"
                ));
            }
            if Instant::now() >= deadline {
                return Err(format!(
                    "no server came for '{name}'; one that announces no types needs --type"
                )
                .into());
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }
}
