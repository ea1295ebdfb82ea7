//! `top` and `plot`, on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use roplat::comm::Frame;
use roplat::system::{Spread, Statistics};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use serde_json::{Value, json};

use crate::lab::{Lab, Order, ROPLAT, Step, eventually, order};

pub struct Terminal {
    child: Child,
    keyboard: File,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn open(lab: &Lab, line: &str, columns: u16, rows: u16) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let size = Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&keyboard, size).unwrap();
        let side = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let child = Command::new("setsid")
            .args(["--ctty", ROPLAT])
            .args(line.split(' '))
            .env("ROPLAT_RUNTIME_DIR", lab.0.path())
            .current_dir(&lab.0)
            .stdin(side())
            .stdout(side())
            .stderr(side())
            .spawn()
            .unwrap();
        let (mut screen, output) = (
            keyboard.try_clone().unwrap(),
            Arc::<Mutex<Vec<u8>>>::default(),
        );
        let written = Arc::clone(&output);
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(len @ 1..) = screen.read(&mut bytes) {
                written.lock().unwrap().extend(&bytes[..len]);
            }
        });
        Self {
            child,
            keyboard,
            output,
        }
    }

    /// The rows as they are shown. Of all escape sequences, only the cursor's moves matter.
    fn rows(&self) -> Vec<String> {
        let output = String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned();
        let (mut cells, mut row, mut column) = (vec![[' '; 200]; 50], 0, 0);
        for part in output.split("\x1b[") {
            let end = part
                .find(|c: char| c.is_ascii_alphabetic())
                .map_or(part.len(), |it| it + 1);
            let (sequence, text) = part.split_at(end);
            if let Some((y, x)) = sequence.strip_suffix('H').and_then(|it| it.split_once(';')) {
                (row, column) = (
                    y.parse::<usize>().unwrap() - 1,
                    x.parse::<usize>().unwrap() - 1,
                );
            }
            for character in text.chars() {
                (cells[row][column.min(199)], column) = (character, column + 1);
            }
        }
        let rows = cells.iter().map(String::from_iter);
        rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" "))
            .collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.rows().iter().any(|row| row.contains(text))
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn quit(mut self, keys: &str) {
        self.press(keys);
        assert!(self.child.wait().unwrap().success());
        assert!(
            tcgetattr(&self.keyboard)
                .unwrap()
                .local_modes
                .contains(LocalModes::ECHO)
        );
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn statistics(ticks: u64) -> Statistics {
    let lateness = Spread {
        last_ns: 0,
        max_ns: 2_500_000,
        total_ns: ticks * 40_000,
    };
    let domain = "timer\x1b".parse().unwrap();
    Statistics {
        domain,
        ticks,
        misses: 3,
        lateness,
        ..Statistics::default()
    }
}

#[test]
fn top_measures_rates_backlogs_and_lateness() {
    let lab = Lab::new();
    let mut domain = lab
        .meet()
        .publisher::<Statistics>("systems/arm-7-0/0")
        .unwrap();
    let _consumer = lab.meet().consumer::<u8>("ring").unwrap();
    let mut ring = lab.meet().capacity(4).producer::<u8>("ring").unwrap();
    domain.publish(statistics(10));
    let mut run = lab.start("top --json --interval 0.02");
    run.line();
    let mut until = |table: &str| loop {
        let sample: Value = serde_json::from_str(&run.line()).unwrap();
        if sample[table][0]["hz"].as_f64().unwrap() > 0.0 {
            return sample[table][0].clone();
        }
    };
    domain.publish(statistics(30));
    let domain = until("domains");
    let measured = ["misses", "lateness", "worst_lateness"].map(|key| domain[key].clone());
    assert_eq!(measured, [json!(3), json!(0.00004), json!(0.0025)]);
    assert!(ring.try_push(1).is_ok());
    let ring = until("channels");
    assert_eq!(
        ["backlog", "capacity", "readers"].map(|key| ring[key].clone()),
        [1, 4, 1]
    );
    assert_eq!(lab.meet().info("ring").unwrap().unwrap().ends.len(), 2);
}

#[test]
fn top_fits_scrolls_and_sorts_on_80_by_24() {
    let lab = Lab::new();
    let mut domain = lab
        .meet()
        .publisher::<Statistics>("systems/arm-7-0/0")
        .unwrap();
    domain.publish(statistics(10));
    let open = |number| {
        lab.meet()
            .publisher::<u8>(&format!("lab/{number:02}"))
            .unwrap()
    };
    let _channels = Vec::from_iter((0..40).map(open));
    let _consumer = lab.meet().consumer::<u8>("ring").unwrap();
    let mut ring = lab.meet().capacity(1).producer::<u8>("ring").unwrap();
    assert!(ring.try_push(1).is_ok());

    let mut terminal = Terminal::open(&lab, "top -i 0.05", 80, 24);
    let parts = [
        "41 channels, 1 domains",
        "lab/00 u8",
        r"timer\u{1b} 0.0 3 - 2.5 ms",
        "'ring' is full",
    ];
    eventually(|| parts.iter().all(|part| terminal.shows(part)));
    assert!(!terminal.shows("1/1"));
    terminal.press(&"j".repeat(50));
    eventually(|| terminal.shows("1/1") && terminal.shows("-41/41"));
    terminal.press(&("ss".to_owned() + &"k".repeat(50)));
    eventually(|| terminal.rows()[2].starts_with("ring u8"));
    terminal.quit("q");
}

#[test]
fn plot_draws_the_named_fields() {
    let lab = Lab::new();
    let mut terminal = Terminal::open(&lab, "plot orders id steps[0].Move -w 60", 80, 24);
    eventually(|| terminal.shows("waiting for a writer"));
    let mut orders = lab.meet().publisher::<Order>("orders").unwrap();
    let steps = [Step::Move { speed: -2.5 }, Step::Stop];
    orders.publish(Order {
        id: 10,
        steps,
        ..order()
    });
    let is_dot = |character| ('\u{2801}'..='\u{28ff}').contains(&character);
    let has_dot = |label| {
        terminal
            .rows()
            .iter()
            .any(|row| row.starts_with(label) && row.contains(is_dot))
    };
    eventually(|| terminal.shows("■ id 10.00 ■ steps[0].Move.speed -2.500") && has_dot("10.0"));
    terminal.press(" ");
    eventually(|| terminal.shows("paused"));
    terminal.quit("\x03");
}

#[test]
fn no_size_and_no_value_upsets_the_screens() {
    let lab = Lab::new();
    let mut values = lab.meet().publisher::<[f64]>("odd").unwrap();
    values
        .publish(&[f64::NAN, f64::MAX, -1e300, 1e300, 5e-324][..])
        .unwrap();
    for (columns, rows) in [(1, 1), (12, 4), (200, 50)] {
        for line in ["top", "plot odd"] {
            let terminal = Terminal::open(&lab, line, columns, rows);
            eventually(|| terminal.rows().iter().any(|row| !row.is_empty()));
            terminal.quit("q");
        }
    }
}

#[test]
fn a_wrong_field_or_no_terminal_is_explained() {
    let lab = Lab::new();
    let _orders = lab.meet().publisher::<Order>("orders").unwrap();
    let _camera = lab.meet().publisher::<Frame<u8, u8>>("camera").unwrap();
    for (line, reason) in [
        (
            "plot orders step",
            "it has label, steps, id; did you mean 'steps'?",
        ),
        ("plot orders steps[2]", "'steps' is a list of 2"),
        ("plot orders label", "'label' has no numbers"),
        ("plot camera data", "more than 8 curves"),
        ("plot camera header data[1000]", "needs a terminal"),
        ("top", "use --json"),
    ] {
        lab.refuses(line, reason);
    }
}

#[test]
fn play_shows_its_progress_on_a_terminal() {
    let lab = Lab::new();
    std::fs::write(lab.path("r.mcap"), crate::recording::FORMAT_1).unwrap();
    let terminal = Terminal::open(&lab, "play r.mcap --loop", 80, 24);
    eventually(|| String::from_utf8_lossy(&terminal.output.lock().unwrap()).contains("░ 0.0 of"));
    terminal.quit("\x03");
}
