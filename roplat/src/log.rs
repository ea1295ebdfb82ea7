//! The library's log as lines of text, for a language that has no `tracing`.

use std::fmt::{Debug, Write};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

/// Hands `sink` the library's log from `INFO` up, and its dependencies' from `WARN` up, on any
/// thread. It does nothing if the process has a subscriber already.
pub fn forward(sink: fn(&Metadata<'_>, String)) {
    let _ = tracing::subscriber::set_global_default(Forwarder(sink));
}

struct Forwarder(fn(&Metadata<'_>, String));

impl Subscriber for Forwarder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let most_detailed = match metadata.target() {
            target if target.starts_with("roplat") => Level::INFO,
            #[cfg(feature = "link")]
            target if crate::transport::network::repeats_diagnostics(target) => Level::ERROR,
            _ => Level::WARN,
        };
        metadata.is_event() && *metadata.level() <= most_detailed
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::INFO)
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        (self.0)(event.metadata(), text);
    }

    // No span is enabled.
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
