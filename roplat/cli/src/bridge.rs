//! `roplat bridge`.

use std::io::Write;
use std::time::{Duration, Instant};

use roplat::RuntimeOptions;
use roplat::bridge::{self, Direction, Event};
use roplat::link::{Context, Options};

use crate::Result;
use crate::robot::variable;
use crate::stop::Stop;
use crate::terminal::note;

/// The robot id of a bridge that is given none.
const DEFAULT_ROBOT: &str = "default";
/// How often the halves are asked for their events, and a missing link is dialled.
const ASK_EVERY: Duration = Duration::from_millis(100);
const DIAL_EVERY: Duration = Duration::from_millis(250);

/// Continue channels on another machine, until Ctrl-C
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("channels").required(true).multiple(true))]
#[command(after_help = "\
Run it on both machines:
  robot$  roplat bridge --send arm/pose --receive arm/command --listen tcp/0.0.0.0:7448
  laptop$ roplat bridge --receive arm/pose --send arm/command --connect tcp/robot:7448

With neither --listen nor --connect it goes through this machine's `roplat router`.")]
pub(crate) struct Bridge {
    /// Channels that are written here and read there
    #[arg(short, long, value_name = "NAME", num_args = 1.., group = "channels")]
    send: Vec<String>,
    /// Channels that are written there and read here
    #[arg(short, long, value_name = "NAME", num_args = 1.., group = "channels")]
    receive: Vec<String>,
    /// Listen here, as in tcp/0.0.0.0:7448
    #[arg(short, long, value_name = "ENDPOINT")]
    listen: Vec<String>,
    /// Dial the other bridge or a router, for as long as it takes
    #[arg(short, long, value_name = "ENDPOINT")]
    connect: Vec<String>,
    /// Meet only a bridge with this robot id [default: ROPLAT_ROBOT_ID, or else "default"]
    #[arg(long, value_name = "ID")]
    robot: Option<String>,
    /// After so long a silence, tell the nodes here that their peer has gone [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    give_up_after: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok())
        .filter(|&seconds| seconds >= 1.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("it must be a number of seconds, 1 or more")
}

impl Bridge {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let stop = Stop::on_signal()?;
        let robot = (self.robot.or_else(|| variable("ROPLAT_ROBOT_ID")))
            .filter(|robot| !robot.is_empty())
            .unwrap_or_else(|| DEFAULT_ROBOT.into());
        let link = Options {
            listen: self.listen.join(","),
            connect: self.connect.join(","),
            retry_interval: DIAL_EVERY,
            ..Options::default()
        };
        let context = Context::new(RuntimeOptions {
            link,
            ..robot.as_str().into()
        })?;
        let options = bridge::Options {
            give_up_after: self.give_up_after,
        };
        let mut halves: Vec<bridge::Bridge> = Vec::new();
        for (names, direction) in [
            (&self.send, Direction::Send),
            (&self.receive, Direction::Receive),
        ] {
            for name in names {
                let half = bridge::Bridge::open(&context, name, direction, &options)?;
                if halves.iter().any(|other| other.name() == half.name()) {
                    return Err(format!("{name} is named twice; a channel goes one way").into());
                }
                halves.push(half);
            }
        }
        for endpoint in context.listening() {
            writeln!(out, "listening on {endpoint}")?;
        }
        out.flush()?;
        note(format_args!(
            "waiting for the other bridge of robot {robot}"
        ));

        let show = |name: &str, event: Event| note(format_args!("{name}: {event}"));
        while stop.sleep_until(Instant::now() + ASK_EVERY) {
            for half in &halves {
                while let Some(event) = half.next_event(Duration::ZERO) {
                    show(half.name(), event);
                }
            }
        }
        halves.iter().for_each(bridge::Bridge::close);
        for half in halves {
            let name = half.name().to_owned();
            (half.finish().into_iter()).for_each(|event| show(&name, event));
        }
        Ok(())
    }
}
