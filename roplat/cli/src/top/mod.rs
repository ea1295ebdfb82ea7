//! `roplat top`.

mod sample;
mod topics;
mod view;

use std::io::Write;
use std::time::{Duration, Instant};

use self::sample::Sampler;
use self::view::View;
use crate::robot::Choice;
use crate::screen::{Input, Screen};
use crate::stop::GLANCE;
use crate::watcher::seconds;
use crate::{Result, json};

/// Show channels, topics, nodes, the domains of systems and what is wrong with them, live
#[derive(clap::Args)]
pub(crate) struct Top {
    /// The time between updates
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "1")]
    interval: Duration,
    /// Print each update as a line of JSON, and need no terminal
    #[arg(long)]
    json: bool,
    /// Stop after this many updates
    #[arg(long, short = 'n', requires = "json", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    choice: Choice,
}

impl Top {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let mut sampler = Sampler::new(&self.choice);
        let mut sample = sampler.take()?;
        if self.json {
            for _ in 0..self.count.unwrap_or(u64::MAX) {
                std::thread::sleep(self.interval);
                json::line(out, &sampler.take()?)?;
                out.flush()?;
            }
            return Ok(());
        }

        let (mut screen, mut view) = (Screen::open("--json")?, View::default());
        // The first rates come early.
        let mut due = Instant::now() + self.interval.min(Duration::from_millis(250));
        let mut has_changed = true;
        loop {
            // All keys come first, however long a sample and a drawing take.
            match screen.input(if has_changed { Duration::ZERO } else { GLANCE })? {
                Input::Quit => return Ok(()),
                Input::Key(key) => view.press(key),
                Input::Resize => {}
                Input::Nothing => {
                    if Instant::now() >= due {
                        (sample, due) = (sampler.take()?, Instant::now() + self.interval);
                        has_changed = true;
                    }
                    if std::mem::take(&mut has_changed) {
                        screen.draw(|frame| view.render(frame, &sample))?;
                    }
                    continue;
                }
            }
            has_changed = true;
        }
    }
}
