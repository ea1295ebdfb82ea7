//! `roplat launch`.

mod group;
mod log;
mod plan;
mod supervised;

use std::io::Write;
use std::path::PathBuf;

use self::log::Log;
use self::plan::Plan;
use self::supervised::Supervised;
use crate::stop::{GLANCE, Stop};
use crate::{Result, json, terminal};

/// Start the processes of a TOML file, and look after them until Ctrl-C
#[derive(clap::Args)]
pub(crate) struct Launch {
    /// The launch file
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Check the file and print its processes in their order, but start nothing
    #[arg(long)]
    check: bool,
    /// With --check, print a JSON array
    #[arg(long, requires = "check")]
    json: bool,
}

impl Launch {
    pub(crate) fn run(self, out: &mut (impl Write + Send)) -> Result {
        let plans = plan::read(&self.file)?;
        if self.check {
            return describe(&plans, self.json, out);
        }
        let stop = Stop::on_signal()?;
        let (log, printer) = Log::new(plans.iter().map(|plan| plan.name.as_str()));
        std::thread::scope(|threads| {
            let printing = threads.spawn(|| printer.print(out));
            let mut processes =
                Vec::from_iter(plans.into_iter().map(|it| Supervised::new(it, &log)));
            supervise(
                &mut processes,
                &log,
                || stop.take(),
                || printing.is_finished(),
            );
            let failure = processes.iter().find_map(Supervised::failure);
            log.close();
            let printed = printing.join().expect("printing does not panic");
            failure.map_or(printed.map_err(Into::into), |failure| Err(failure.into()))
        })
    }
}

/// Runs until every process has ended for good. A process comes after those that it waits for.
fn supervise(
    processes: &mut [Supervised],
    log: &Log,
    is_interrupted: impl Fn() -> bool,
    is_unheard: impl Fn() -> bool,
) {
    let mut is_stopping = false;
    while !processes.iter().all(Supervised::has_ended) {
        let is_interrupted = is_interrupted();
        if is_interrupted && is_stopping {
            processes.iter_mut().for_each(Supervised::kill);
        } else if !is_stopping
            && (is_interrupted || is_unheard() || processes.iter().any(Supervised::stops_all))
        {
            is_stopping = true;
            if processes.iter().any(Supervised::is_running) {
                log.own("stopping; Ctrl-C kills what still runs");
            }
        }
        if is_stopping {
            // What a running process came after, directly or not, stays until that has ended.
            let mut is_needed = vec![false; processes.len()];
            for (index, process) in processes.iter_mut().enumerate().rev() {
                process.retire(!is_needed[index]);
                if is_needed[index] || process.is_running() {
                    process.after().iter().for_each(|it| is_needed[*it] = true);
                }
            }
        }
        for index in 0..processes.len() {
            let (earlier, rest) = processes.split_at_mut(index);
            rest[0].advance(earlier);
        }
        std::thread::sleep(GLANCE);
    }
}

fn describe(plans: &[Plan], as_json: bool, out: &mut impl Write) -> Result {
    let after = |plan: &Plan| Vec::from_iter(plan.after.iter().map(|it| plans[*it].name.clone()));
    if as_json {
        let describe = |plan: &Plan| {
            serde_json::json!({
                "name": plan.name, "command": plan.command, "args": plan.args, "env": plan.env,
                "parameters": plan.parameters, "after": after(plan),
            })
        };
        return Ok(json::line(
            out,
            &Vec::from_iter(plans.iter().map(describe)),
        )?);
    }
    let mut rows = vec![["PROCESS", "AFTER", "COMMAND"].map(String::from)];
    rows.extend(plans.iter().map(|plan| {
        let line =
            (plan.args.iter()).fold(plan.command.clone(), |line, arg| format!("{line} {arg:?}"));
        [plan.name.clone(), after(plan).join(", "), line]
    }));
    Ok(terminal::table(out, &rows)?)
}
