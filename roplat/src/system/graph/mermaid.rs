//! Draws a system as a Mermaid flowchart.

use super::{Channel, Role, Topology};

impl Topology {
    pub(in crate::system) fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart LR".to_owned()];
        lines.extend(self.boxes(None).map(|line| format!("    {line}")));
        for (index, name) in self.plan.domains.iter().enumerate() {
            lines.push(format!("    subgraph d{index}[\"{}\"]", escape(name)));
            lines.extend(
                self.boxes(Some(index))
                    .map(|line| format!("        {line}")),
            );
            lines.push("    end".to_owned());
        }
        for (id, (step, feed)) in self.plan.steps.iter().zip(&self.feeds).enumerate() {
            lines.extend(
                step.inputs
                    .iter()
                    .map(|input| format!("    n{input} --> n{id}")),
            );
            lines.extend(feed.map(|feed| {
                let channel = match feed.channel {
                    Channel::Latest => "triple buffer",
                    Channel::Queue => "ring buffer",
                    Channel::DropOldest => "ring buffer, drops oldest",
                };
                format!("    n{} -.-> c{id}[(\"{channel}\")] -.-> n{id}", feed.from)
            }));
        }
        lines.join("\n") + "\n"
    }

    fn boxes(&self, domain: Option<usize>) -> impl Iterator<Item = String> {
        let is_used = |id: usize| {
            self.plan.steps.iter().any(|step| step.inputs.contains(&id))
                || self.feeds[id].is_some()
                || self.feeds.iter().flatten().any(|feed| feed.from == id)
        };
        let steps = self
            .plan
            .steps
            .iter()
            .enumerate()
            .filter(move |(_, step)| step.domain == domain);
        steps.filter_map(move |(id, step)| match step.role {
            Role::Node => Some(format!("n{id}[\"{}\"]", escape(step.name))),
            Role::Arrival => is_used(id).then(|| format!("n{id}([\"{}\"])", escape(step.name))),
            Role::Join => Some(format!("n{id}((\"+\"))")),
            Role::Try => Some(format!("n{id}{{\"?\"}}")),
        })
    }
}

/// Writes as an entity whatever Mermaid, Markdown or HTML could take for syntax.
pub fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_alphanumeric() || " _(),./…".contains(c) => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
