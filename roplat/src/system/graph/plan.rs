//! The graph as the macro sees it, without types.

pub struct Plan {
    pub name: &'static str,
    /// Each domain's rhythm, as written.
    pub domains: &'static [&'static str],
    pub steps: &'static [StepPlan],
}

pub struct StepPlan {
    pub name: &'static str,
    pub role: Role,
    /// `None` in a chain that runs once.
    pub domain: Option<usize>,
    /// The steps of the same domain whose values it takes.
    pub inputs: &'static [usize],
    /// The explicit edge that it reads.
    pub feed: Option<Feed>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Node,
    /// The value that made the domain tick.
    Arrival,
    /// The tuple of a fan-in.
    Join,
    /// `?`.
    Try,
}

/// A channel that the system inserts, seen from its reader.
#[derive(Clone, Copy)]
pub struct Feed {
    pub from: usize,
    pub channel: Channel,
    /// Whether the reader is skipped until the first value.
    pub needed: bool,
    /// Whether it is the rhythm of the reader's domain.
    pub drives: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Latest,
    Queue,
    DropOldest,
}
