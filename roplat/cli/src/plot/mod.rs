//! `roplat plot`.

mod curve;
mod field;
mod numbers;

use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Alignment, Layout};
use ratatui::style::{Color, Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType, Paragraph, Wrap};

use self::curve::Curve;
use self::field::{MOST_CURVES, Path};
use self::numbers::Numbers;
use crate::format::Format;
use crate::observer::Observer;
use crate::robot::Choice;
use crate::screen::{Input, Screen};
use crate::terminal::escaped;
use crate::watcher::{PAUSE, seconds};
use crate::{Result, names};

const REDRAW_EVERY: Duration = Duration::from_millis(50);
/// The most messages taken between two looks at the keyboard.
const BATCH: usize = 1024;
const COLOURS: [Color; MOST_CURVES] = {
    use Color::*;
    [Cyan, Yellow, Green, Magenta, Red, Blue, Gray, LightRed]
};

/// Draw the numbers in the messages of a channel or a topic as live curves
#[derive(clap::Args)]
pub(crate) struct Plot {
    /// A channel's name or URI, or a /topic; it need not exist yet
    #[arg(add = names::streams())]
    name: String,
    /// As in `pose.x` or `joints[2]`; a struct or a list gives its numbers [default: the first 8]
    #[arg(value_name = "FIELD")]
    fields: Vec<String>,
    /// The time that is shown
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    window: Duration,
    #[command(flatten)]
    choice: Choice,
}

/// The curves of one type of message.
struct Curves {
    /// `None` until a message has come.
    generation: Option<u64>,
    all: Vec<(Path, Curve)>,
}

impl Plot {
    pub(crate) fn run(self) -> Result {
        let mut watcher = match names::is_topic(&self.name) {
            true => self
                .choice
                .finder()
                .await_robot(&self.name, None)?
                .watch(&self.name)?,
            false => Box::new(Observer::open(&self.name, false)?),
        };
        // A wrong field is reported at once, if the type is known. Text has no fields before it comes.
        let known = watcher.format().filter(|it| !matches!(it, Format::Text));
        let mut curves = known.map(|it| self.curves(&it, &[], None)).transpose()?;
        let waiting = match watcher.has_writer() {
            true => "waiting for a writer".into(),
            false => format!("waiting for a writer{}", watcher.suggestion()),
        };
        let mut screen = Screen::open("`roplat echo --json`")?;
        let began = Instant::now();
        let (mut due, mut is_paused, mut missed) = (began, false, 0);
        let mut frozen = None;
        loop {
            let (now, mut taken) = (began.elapsed().as_secs_f64(), 0);
            while taken < BATCH
                && let Some(message) = watcher.poll()?
            {
                taken += 1;
                let generation = Some(message.generation);
                let curves = match &mut curves {
                    Some(curves) if curves.generation == generation => curves,
                    other => {
                        other.insert(self.curves(message.format, message.bytes, generation)?)
                    }
                };
                let Ok(value) = message.format.decode(message.bytes).map(Numbers::from) else {
                    missed += 1;
                    continue;
                };
                for (path, curve) in &mut curves.all {
                    path.number(&value).inspect(|it| curve.add(now, *it));
                }
            }
            missed += watcher.take_losses().total();
            match screen.input(if taken == BATCH {
                Duration::ZERO
            } else {
                PAUSE
            })? {
                Input::Quit => return Ok(()),
                Input::Key(KeyCode::Char(' ')) => is_paused = !is_paused,
                _ => {}
            }
            if Instant::now() < due {
                continue;
            }
            due = Instant::now() + REDRAW_EVERY;
            frozen.take_if(|_| !is_paused);
            let lines = frozen.get_or_insert_with(|| {
                let all = curves.iter().flat_map(|curves| &curves.all);
                Vec::from_iter(all.map(|(path, curve)| Drawn {
                    name: path.to_string(),
                    last: curve.last(),
                    points: curve.points(now),
                }))
            });
            let status = match missed {
                _ if is_paused => "paused".into(),
                _ if !watcher.has_writer() => waiting.clone(),
                0 => String::new(),
                _ => format!("{missed} messages missed"),
            };
            screen.draw(|frame| self.render(frame, lines, &status))?;
        }
    }

    fn curves(&self, format: &Format, first: &[u8], generation: Option<u64>) -> Result<Curves> {
        let paths = field::resolve(format, first, &self.fields)?.into_iter();
        Ok(Curves {
            generation,
            all: (paths.map(|path| (path, Curve::new(self.window.as_secs_f64())))).collect(),
        })
    }

    fn render(&self, frame: &mut Frame, lines: &[Drawn], status: &str) {
        // Each entry has a fixed width, so that the legend stands still.
        let entries = lines.iter().zip(COLOURS).map(|(line, colour)| {
            let value = line.last.map_or("-".into(), |value| short(value, 0.0));
            format!("■ {} {value:<10} ", line.name)
                .replace(' ', "\u{a0}")
                .fg(colour)
        });
        let legend = Line::from_iter(entries.flat_map(|entry| [entry, " ".into()]));
        let rows = legend
            .width()
            .div_ceil(usize::from(frame.area().width).saturating_sub(16).max(1));
        let [title, key, chart, help] =
            Layout::vertical([Length(1), Length(rows as u16), Fill(1), Length(1)])
                .areas(frame.area());
        let heading = [escaped(&self.name).bold(), "  ".into(), status.yellow()];
        frame.render_widget(Line::from_iter(heading), title);
        frame.render_widget(Paragraph::new(legend).wrap(Wrap { trim: true }), key);
        frame.render_widget("q quit   Space pause".dim(), help);

        let datasets = lines.iter().zip(COLOURS).map(|(line, colour)| {
            let dataset = Dataset::default().marker(Marker::Braille);
            (dataset.graph_type(GraphType::Line).fg(colour)).data(&line.points)
        });
        let axis = |bounds| Axis::default().bounds(bounds).style(Style::new().dim());
        let window = self.window.as_secs_f64();
        let times = [
            format!("-{window} s"),
            format!("-{} s", window / 2.0),
            "now".into(),
        ];
        let [low, high] = bounds(lines);
        let values = [low, low.midpoint(high), high];
        let values = values.map(|value| format!("{:>9}", short(value, high - low)));
        let drawing = Chart::new(datasets.collect())
            .x_axis(axis([-window, 0.0]).labels(times))
            .y_axis(
                axis([low, high])
                    .labels(values)
                    .labels_alignment(Alignment::Right),
            );
        frame.render_widget(drawing, chart);
    }
}

/// A curve as it is shown.
struct Drawn {
    name: String,
    last: Option<f64>,
    points: Vec<(f64, f64)>,
}

fn bounds(lines: &[Drawn]) -> [f64; 2] {
    let values = lines.iter().flat_map(|line| &line.points).map(|it| it.1);
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    match values.reduce(f64::max) {
        Some(high) if high > low => [low, high],
        _ => [-1.0, 1.0].map(|sign| low + sign * (low.abs() / 10.0).max(1.0)),
    }
}

/// A number with the digits that tell values apart over `range`, or with four if that is zero.
fn short(value: f64, range: f64) -> String {
    let scale = if range > 0.0 {
        range
    } else {
        value.abs() / 10.0
    };
    match value.abs() {
        0.0 => "0".into(),
        ..1e9 if scale >= 1e-5 => format!(
            "{value:.*}",
            (2.0 - scale.log10().floor()).max(0.0) as usize
        ),
        _ => format!("{value:.2e}"),
    }
}
