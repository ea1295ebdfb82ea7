//! The launch file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use roplat::ipc::Rendezvous;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use crate::{Result, names};

/// How to run one process.
pub(super) struct Plan {
    pub(super) name: String,
    /// The file and line of its command.
    pub(super) place: String,
    pub(super) command: String,
    pub(super) args: Vec<String>,
    pub(super) cwd: PathBuf,
    pub(super) env: BTreeMap<String, String>,
    /// The text of its parameter file.
    pub(super) parameters: Option<String>,
    /// The indices of the earlier plans that it waits for.
    pub(super) after: Vec<usize>,
    pub(super) ready: Ready,
    pub(super) ready_timeout: Option<Duration>,
    pub(super) restart: When,
    pub(super) max_restarts: Option<u32>,
    pub(super) backoff: Duration,
    pub(super) max_backoff: Duration,
    pub(super) stop_all: When,
    pub(super) stop_signal: StopSignal,
    pub(super) stop_timeout: Duration,
}

/// What lets those who wait for a process start.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ready {
    #[default]
    Started,
    /// It has ended with success.
    Finished,
    /// It has printed a line with this text.
    Output(String),
    /// This channel has a writer.
    Channel(String),
}

/// After which ends of a process something happens.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum When {
    Never,
    OnFailure,
    Always,
}

impl When {
    pub(super) fn applies(self, has_failed: bool) -> bool {
        matches!(
            (self, has_failed),
            (Self::Always, _) | (Self::OnFailure, true)
        )
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) enum StopSignal {
    #[default]
    #[serde(rename = "SIGINT")]
    Interrupt,
    #[serde(rename = "SIGTERM")]
    Terminate,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        crate::watcher::seconds(&seconds.to_string()).map(Self)
    }
}

type Variables = BTreeMap<Spanned<String>, Spanned<Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    env: Variables,
    #[serde(default)]
    process: BTreeMap<Spanned<String>, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [process.camera]")]
struct Entry {
    command: Spanned<String>,
    #[serde(default)]
    args: Vec<Spanned<Value>>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    env: Variables,
    parameters: Option<Table>,
    node: Option<String>,
    #[serde(default)]
    after: Vec<Spanned<String>>,
    ready: Option<Spanned<Ready>>,
    ready_timeout: Option<Seconds>,
    restart: Option<When>,
    max_restarts: Option<u32>,
    backoff: Option<Seconds>,
    max_backoff: Option<Seconds>,
    stop_all: Option<When>,
    #[serde(default)]
    stop_signal: StopSignal,
    stop_timeout: Option<Seconds>,
}

/// The processes of a file: in the order written, but each after those that it waits for.
pub(super) fn read(path: &Path) -> Result<Vec<Plan>> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let source = Source { path, text: &text };
    let file: File = toml::from_str(&text).map_err(|error| source.explain(&error))?;
    let mut waiting = Vec::from_iter(file.process);
    waiting.sort_by_key(|(name, _)| name.span().start);
    if waiting.is_empty() {
        return Err(source
            .at(0..0, "there is no table such as [process.camera]")
            .into());
    }
    let known = || waiting.iter().map(|(name, _)| name.get_ref());
    let mut awaited = waiting.iter().flat_map(|(_, entry)| &entry.after);
    if let Some(name) = awaited.find(|name| known().all(|known| known != name.get_ref())) {
        let (span, name) = (name.span(), name.get_ref());
        let suggestion = names::suggestion(name, known());
        return Err(source
            .at(span, format!("there is no process '{name}'{suggestion}"))
            .into());
    }

    let mut plans: Vec<Plan> = Vec::new();
    while !waiting.is_empty() {
        let find = |name: &Spanned<String>| plans.iter().position(|it| it.name == *name.get_ref());
        let placed = |(index, (_, entry)): (usize, &(_, Entry))| {
            Some((index, entry.after.iter().map(find).collect::<Option<_>>()?))
        };
        let Some((index, after)) = waiting.iter().enumerate().find_map(placed) else {
            return Err(source.circle(&waiting).into());
        };
        let (name, entry) = waiting.remove(index);
        plans.push(source.plan(name, entry, after, &file.env)?);
    }
    Ok(plans)
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Source<'_> {
    fn plan(
        &self,
        name: Spanned<String>,
        entry: Entry,
        after: Vec<usize>,
        common: &Variables,
    ) -> Result<Plan> {
        let (span, name) = (name.span(), name.into_inner());
        if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c))
        {
            return Err(self
                .at(span, "a process's name has letters, digits, '_' and '-'")
                .into());
        }
        let mut env = BTreeMap::new();
        for (key, value) in common.iter().chain(&entry.env) {
            if key.get_ref().is_empty() || key.get_ref().contains(['=', '\0']) {
                return Err(self.at(key.span(), "this is no name of a variable").into());
            }
            env.insert(key.get_ref().clone(), self.word(value)?);
        }
        if let Some(ready) = &entry.ready
            && let Ready::Channel(channel) = ready.get_ref()
            && let Err(error @ roplat::Error::InvalidArgument(_)) =
                Rendezvous::default().info(channel)
        {
            return Err(self.at(ready.span(), error).into());
        }
        let ready = entry.ready.map(Spanned::into_inner).unwrap_or_default();
        let node = entry.node.unwrap_or_else(|| name.clone());
        let parameters = (entry.parameters).map(|table| Table::from_iter([(node, table.into())]));
        let seconds = |given: Option<Seconds>, default| {
            given.map_or(Duration::from_secs_f64(default), |it| it.0)
        };
        let backoff = seconds(entry.backoff, 0.5);
        let mut cwd = path::absolute(self.path)?;
        cwd.pop();
        cwd.extend(entry.cwd);
        Ok(Plan {
            name,
            place: self.place(entry.command.span()),
            command: entry.command.into_inner(),
            args: (entry.args.iter().map(|arg| self.word(arg))).collect::<Result<_>>()?,
            cwd,
            env,
            parameters: parameters.map(|table| table.to_string()),
            after,
            // A step such as a build takes as long as it takes.
            ready_timeout: (entry.ready_timeout.is_some() || ready != Ready::Finished)
                .then(|| seconds(entry.ready_timeout, 30.0)),
            ready,
            restart: entry.restart.unwrap_or(When::Never),
            max_restarts: entry.max_restarts,
            backoff,
            max_backoff: seconds(entry.max_backoff, 30.0).max(backoff),
            stop_all: entry.stop_all.unwrap_or(When::OnFailure),
            stop_signal: entry.stop_signal,
            stop_timeout: seconds(entry.stop_timeout, 5.0),
        })
    }

    /// An argument, or a variable's value. A number stays as it was written: 1.10 is not 1.1.
    fn word(&self, value: &Spanned<Value>) -> Result<String> {
        match value.get_ref() {
            Value::String(text) if !text.contains('\0') => Ok(text.clone()),
            Value::String(_) | Value::Array(_) | Value::Table(_) => Err(self
                .at(value.span(), "expected text, a number or a boolean")
                .into()),
            _ => Ok(self.text[value.span()].into()),
        }
    }

    /// Names a circle among processes of which each waits for another of them.
    fn circle(&self, waiting: &[(Spanned<String>, Entry)]) -> String {
        let find = |name: &Spanned<String>| waiting.iter().find(|(it, _)| it == name);
        let (mut path, mut current) = (Vec::new(), &waiting[0]);
        loop {
            path.push(current.0.get_ref().as_str());
            let mut awaited = current.1.after.iter();
            let (name, next) = (awaited.find_map(|name| Some((name, find(name)?))))
                .expect("it waits for one of them");
            if let Some(start) = path.iter().position(|seen| seen == name.get_ref()) {
                let circle = format!("{} after {}", path[start..].join(" after "), path[start]);
                return self.at(name.span(), format!("the order is a circle: {circle}"));
            }
            current = next;
        }
    }

    fn explain(&self, error: &toml::de::Error) -> String {
        let (span, message) = (error.span().unwrap_or_default(), error.message());
        // serde lists the word that it met, then those that it knows.
        let mut words = message.split('`').skip(1).step_by(2);
        let hint = match words.next() {
            Some(word) if message.starts_with("unknown") => names::suggestion(word, words),
            _ if self.text.get(span.clone()) == Some("[[process]]") => {
                "; write [process.NAME] for each process".into()
            }
            // Text that was pasted from a page may look right and not be.
            _ => (self.text.split('\n').nth(self.line(&span) - 1))
                .and_then(|line| line.chars().find(|c| !c.is_ascii() && !c.is_alphanumeric()))
                .map_or_else(String::new, |odd| {
                    format!("; the line has {}", odd.escape_unicode())
                }),
        };
        self.at(span, format!("{message}{hint}"))
    }

    fn line(&self, span: &Range<usize>) -> usize {
        let before = self.text.bytes().take(span.start);
        before.filter(|byte| *byte == b'\n').count() + 1
    }

    fn place(&self, span: Range<usize>) -> String {
        format!("{}:{}", self.path.display(), self.line(&span))
    }

    fn at(&self, span: Range<usize>, cause: impl Display) -> String {
        format!("{}: {cause}", self.place(span))
    }
}
