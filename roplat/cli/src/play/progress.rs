//! A progress bar on standard error, if that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const WIDTH: usize = 40;
const REDRAW_EVERY: Duration = Duration::from_millis(100);

pub(super) struct Progress {
    length: Duration,
    /// `None` without a terminal.
    due: Option<Instant>,
}

impl Progress {
    pub(super) fn new(length: Duration) -> Self {
        Self {
            length,
            due: io::stderr().is_terminal().then(Instant::now),
        }
    }

    pub(super) fn show(&mut self, position: Duration) {
        if self.due.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.due = Some(Instant::now() + REDRAW_EVERY);
        let filled = WIDTH.min((position.div_duration_f64(self.length) * WIDTH as f64) as usize);
        let bar = "█".repeat(filled) + &"░".repeat(WIDTH - filled);
        let (position, length) = (position.as_secs_f64(), self.length.as_secs_f64());
        draw(&format!("{bar} {position:.1} of {length:.1} s"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.due.is_some() {
            draw("");
        }
    }
}

fn draw(line: &str) {
    // Where the terminal is closed, there is nobody to tell.
    let _ = io::stderr().write_all(format!("\r{line}\x1b[K").as_bytes());
}
