//! `roplat doctor`. It only looks.

mod channels;
mod link;
mod machine;

use std::io::Write;

use roplat::ipc::Rendezvous;
use serde::Serialize;

pub(crate) use self::channels::examine as of_channels;
use crate::link::Scout;
use crate::robot::Choice;
use crate::terminal::escaped;
use crate::{Result, json};

/// Check this machine, its channels and Link, and say how to mend what is wrong
#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    /// Something does not work.
    Problem,
    /// It may be meant, or matter only to some robots.
    Warning,
    Ok,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    pub(crate) level: Level,
    check: &'static str,
    pub(crate) text: String,
    remedy: Option<String>,
}

impl Level {
    pub(crate) fn finding(self, check: &'static str, text: impl Into<String>) -> Finding {
        Finding {
            level: self,
            check,
            text: text.into(),
            remedy: None,
        }
    }
}

impl Finding {
    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self {
            remedy: Some(remedy.into()),
            ..self
        }
    }
}

impl Doctor {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let rendezvous = Rendezvous::default();
        let directory = rendezvous.directory()?;
        let mut findings = Vec::new();
        match rendezvous.list() {
            Ok(channels) => {
                let mut scout = Scout::new(&self.choice);
                let host = scout.host();
                let of_link = host.iter().flat_map(|host| &host.channels);
                let used = channels.iter().chain(of_link).map(|it| it.memory).sum();
                findings.extend(machine::directory(&directory, used));
                let troubles = of_channels(&channels);
                if troubles.is_empty() {
                    let text = format!("{}, with no leftover and no mismatch", channels.len());
                    findings.push(Level::Ok.finding("channels", text));
                }
                findings.extend(troubles);
                findings.extend(link::examine(host, &mut scout, &self.choice));
            }
            Err(error) => findings.push(machine::refused_directory(&error)),
        }
        findings.extend([machine::real_time(), machine::open_files()]);

        if self.json {
            json::line(out, &findings)?;
        } else {
            findings
                .iter()
                .try_for_each(|finding| print(finding, out))?;
        }
        match findings
            .iter()
            .filter(|it| it.level == Level::Problem)
            .count()
        {
            0 => Ok(()),
            1 => Err("found a problem".into()),
            problems => Err(format!("found {problems} problems").into()),
        }
    }
}

fn print(finding: &Finding, out: &mut impl Write) -> Result {
    let level = ["PROBLEM", "warning", "ok"][finding.level as usize];
    writeln!(
        out,
        "{level:8} {:10} {}",
        finding.check,
        escaped(&finding.text)
    )?;
    if let Some(remedy) = &finding.remedy {
        writeln!(out, "{:19} → {}", "", escaped(remedy))?;
    }
    Ok(())
}
