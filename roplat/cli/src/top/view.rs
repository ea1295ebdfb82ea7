//! How `top` looks. It fits 80 by 24, and uses whatever more there is.

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Cell, Row, Table};

use super::sample::{Channel, Domain, Sample};
use super::topics::Topic;
use crate::doctor::{Finding, Level};
use crate::robot::Node;
use crate::terminal::{self, escaped, or_dash};

const PANES: usize = 5;

#[derive(Default)]
pub(super) struct View {
    order: Order,
    /// The pane that the arrows scroll, and the first row of each.
    focus: usize,
    offsets: [usize; PANES],
}

#[derive(Clone, Copy, Default)]
enum Order {
    #[default]
    Name,
    Rate,
    Backlog,
}

/// A table. A column with a fixed width has numbers, and is aligned to the right.
struct Pane {
    columns: &'static [(&'static str, Constraint)],
    rows: Vec<(Vec<String>, Color)>,
}

impl View {
    pub(super) fn press(&mut self, key: KeyCode) {
        let offset = &mut self.offsets[self.focus];
        match key {
            KeyCode::Up | KeyCode::Char('k') => *offset = offset.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => *offset += 1,
            KeyCode::PageUp => *offset = offset.saturating_sub(10),
            KeyCode::PageDown => *offset += 10,
            KeyCode::Tab => self.focus = (self.focus + 1) % self.offsets.len(),
            KeyCode::Char('s') => {
                self.order = match self.order {
                    Order::Name => Order::Rate,
                    Order::Rate => Order::Backlog,
                    Order::Backlog => Order::Name,
                }
            }
            _ => {}
        }
    }

    pub(super) fn render(&mut self, frame: &mut Frame, sample: &Sample) {
        let mut channels = Vec::from_iter(&sample.channels);
        channels.sort_by_key(|channel| match self.order {
            Order::Name => 0,
            Order::Rate => -(channel.hz.unwrap_or(0.0).ceil() as i64),
            Order::Backlog => -(channel.backlog.unwrap_or(0) as i64),
        });
        let mut topics = Vec::from_iter(&sample.topics);
        topics.sort_by_key(|topic| match self.order {
            Order::Name => 0,
            Order::Rate => -(topic.hz.unwrap_or(0.0).ceil() as i64),
            Order::Backlog => -(topic.lost as i64),
        });
        let panes = [
            channel_pane(&channels),
            topic_pane(&topics),
            node_pane(&sample.nodes),
            domain_pane(&sample.domains),
            diagnostic_pane(&sample.diagnostics),
        ];
        if panes[self.focus].rows.is_empty() {
            self.focus = (self.focus + 1..PANES)
                .chain(0..self.focus)
                .find(|it| !panes[*it].rows.is_empty())
                .unwrap_or(0);
        }

        let [title, body, help] =
            Layout::vertical([Length(1), Fill(1), Length(1)]).areas(frame.area());
        let mut wanted = panes.each_ref().map(|pane| match pane.rows.len() {
            0 => 0,
            rows => rows + 1,
        });
        if wanted == [0; PANES] {
            wanted[0] = 1;
        }
        let areas: [Rect; PANES] = Layout::vertical(share(wanted, body.height)).areas(body);
        for (index, (pane, area)) in panes.into_iter().zip(areas).enumerate() {
            pane.render(frame, area, &mut self.offsets[index], index == self.focus);
        }
        let link = sample.robot.as_ref().map_or_else(String::new, |place| {
            format!(
                "{place}: {} nodes, {} topics; ",
                sample.nodes.len(),
                sample.topics.len()
            )
        });
        let summary = escaped(format_args!(
            "{link}{} channels, {} domains, {} in {}",
            sample.channels.len(),
            sample.domains.len(),
            terminal::bytes(sample.memory as f64),
            sample.directory
        ));
        frame.render_widget(summary.bold(), title);
        let order = ["name", "rate", "backlog and losses"][self.order as usize];
        let keys = format!("q quit   ↑↓ scroll   Tab next table   s sort (by {order})");
        frame.render_widget(keys.dim(), help);
    }
}

/// Each pane gets the rows that it wants, or an even share of what the smaller ones leave.
fn share(wanted: [usize; PANES], mut left: u16) -> [Constraint; PANES] {
    let mut order = Vec::from_iter(0..PANES);
    order.sort_by_key(|pane| wanted[*pane]);
    let mut heights = [0; PANES];
    for (served, pane) in order.into_iter().enumerate() {
        heights[pane] = wanted[pane].min(usize::from(left) / (PANES - served)) as u16;
        left -= heights[pane];
    }
    heights.map(Length)
}

impl Pane {
    fn render(self, frame: &mut Frame, area: Rect, offset: &mut usize, has_focus: bool) {
        let (room, total) = (usize::from(area.height.saturating_sub(1)), self.rows.len());
        *offset = total.saturating_sub(room).min(*offset);
        let layout = Layout::horizontal(self.columns.iter().map(|(_, width)| *width)).spacing(1);
        let places = layout.split(area);
        let row = |cells: &[String]| {
            let columns = self.columns.iter().zip(&*places);
            Row::new(
                cells
                    .iter()
                    .zip(columns)
                    .map(|(text, ((_, width), place))| {
                        let line = Line::from(shortened(
                            &escaped(text),
                            place.width.into(),
                            self.columns.len() > 1,
                        ));
                        Cell::from(Text::from(if width.is_length() {
                            line.right_aligned()
                        } else {
                            line
                        }))
                    }),
            )
        };
        let mut heading = Vec::from_iter(self.columns.iter().map(|(name, _)| name.to_string()));
        if total > room {
            heading[0] += &format!(" {}-{}/{total}", *offset + 1, *offset + room);
        }
        let style = if has_focus {
            Style::new().cyan()
        } else {
            Style::new()
        };
        let shown = self.rows.iter().skip(*offset).take(room);
        let rows = shown.map(|(cells, colour)| row(cells).fg(*colour));
        let table = Table::new(rows, places.iter().map(|place| place.width));
        frame.render_widget(table.header(row(&heading).style(style.reversed())), area);
    }
}

fn channel_pane(channels: &[&Channel]) -> Pane {
    let row = |channel: &&Channel| {
        let backlog = channel.backlog.zip(channel.capacity);
        let colour = match backlog {
            Some((backlog, capacity)) if backlog >= capacity as u64 => Color::Red,
            Some((backlog, capacity)) if backlog > capacity as u64 / 2 => Color::Yellow,
            _ => Color::Reset,
        };
        let cells = [
            Some(channel.name.clone()),
            channel.type_name.clone(),
            channel.writer.clone(),
            Some(channel.readers.to_string()),
            channel.hz.map(rate),
            backlog.map(|(backlog, capacity)| format!("{backlog}/{capacity}")),
        ];
        (cells.map(or_dash).into(), colour)
    };
    Pane {
        columns: &[
            ("CHANNEL", Fill(4)),
            ("TYPE", Fill(3)),
            ("WRITER", Fill(3)),
            ("READ", Length(4)),
            ("HZ", Length(6)),
            ("BACKLOG", Length(11)),
        ],
        rows: channels.iter().map(row).collect(),
    }
}

fn topic_pane(topics: &[&Topic]) -> Pane {
    let row = |topic: &&Topic| {
        // A protobuf package would leave no room for the message's own name.
        let short = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let cells = [
            Some(topic.name.clone()),
            topic.type_name.as_deref().map(short),
            Some(topic.publishers.join(", ")).filter(|names| !names.is_empty()),
            Some(topic.subscribers.to_string()),
            topic.hz.map(rate),
            Some(topic.lost.to_string()),
        ];
        let colour = match topic.newly_lost {
            0 => Color::Reset,
            _ => Color::Yellow,
        };
        (cells.map(or_dash).into(), colour)
    };
    Pane {
        columns: &[
            ("TOPIC", Fill(4)),
            ("TYPE", Fill(3)),
            ("PUBLISHERS", Fill(3)),
            ("READ", Length(4)),
            ("HZ", Length(6)),
            ("LOST", Length(11)),
        ],
        rows: topics.iter().map(row).collect(),
    }
}

fn node_pane(nodes: &[Node]) -> Pane {
    let row = |node: &Node| {
        let colour = match node.health.as_deref() {
            Some("ok") | None => Color::Reset,
            Some("warning") => Color::Yellow,
            Some(_) => Color::Red,
        };
        (node.cells().into(), colour)
    };
    Pane {
        columns: &[
            ("NODE", Fill(1)),
            ("PROCESS", Fill(1)),
            ("STATE", Length(12)),
            ("HEALTH", Length(7)),
            ("UPTIME", Length(10)),
        ],
        rows: nodes.iter().map(row).collect(),
    }
}

fn domain_pane(domains: &[Domain]) -> Pane {
    let row = |domain: &Domain| {
        let cells = [
            Some(domain.system.clone()),
            Some(domain.domain.clone()),
            domain.hz.map(rate),
            Some(domain.misses.to_string()),
            domain.lateness.map(time),
            Some(time(domain.worst_lateness)),
            domain.busy.map(time),
            Some(time(domain.worst_busy)),
        ];
        let colour = if domain.new_misses > 0 {
            Color::Yellow
        } else {
            Color::Reset
        };
        (cells.map(or_dash).into(), colour)
    };
    Pane {
        columns: &[
            ("SYSTEM", Fill(1)),
            ("DOMAIN", Fill(1)),
            ("HZ", Length(6)),
            ("MISSES", Length(6)),
            ("LATE", Length(7)),
            ("WORST", Length(7)),
            ("BUSY", Length(7)),
            ("WORST", Length(7)),
        ],
        rows: domains.iter().map(row).collect(),
    }
}

fn diagnostic_pane(findings: &[Finding]) -> Pane {
    let row = |finding: &Finding| {
        let colour = if finding.level == Level::Problem {
            Color::Red
        } else {
            Color::Yellow
        };
        (vec![finding.text.clone()], colour)
    };
    Pane {
        columns: &[("DIAGNOSTICS (roplat doctor has remedies)", Fill(1))],
        rows: findings.iter().map(row).collect(),
    }
}

/// Names differ at both ends, so they lose their middle. A sentence loses its end.
fn shortened(text: &str, width: usize, is_name: bool) -> String {
    let len = text.chars().count();
    if len <= width {
        return text.into();
    }
    let tail = if is_name { width / 2 } else { 0 };
    let head = text.chars().take(width.saturating_sub(tail + 1));
    head.chain(['…'])
        .chain(text.chars().skip(len - tail))
        .collect()
}

fn rate(hz: f64) -> String {
    match hz {
        1e6.. => format!("{:.1}M", hz / 1e6),
        1e5.. => format!("{:.0}k", hz / 1e3),
        100.0.. => format!("{hz:.0}"),
        _ => format!("{hz:.1}"),
    }
}

fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds * 1e3, "ms"),
        _ => (seconds * 1e6, "µs"),
    };
    format!("{value:.*} {unit}", usize::from(value < 100.0))
}
