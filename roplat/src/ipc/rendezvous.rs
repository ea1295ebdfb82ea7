//! Where ends meet, and how one joins a channel.

use std::collections::HashSet;
use std::env;
use std::path::{self, PathBuf};
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex};

use super::directory::Directory;
use super::segment::{Found, PATIENCE, Segment, Site, sweep};
use super::{Uri, keeper, name};
use crate::comm::raw::region::{Control, Region};
use crate::comm::raw::seat::Attachment;
use crate::comm::raw::{Kind, Options, Reader, Role, Shape, Writer};
use crate::comm::{Consumer, Observer, Producer, Publisher, Shareable, Subscriber};
use crate::error::{Context, Error, Result};
use crate::schema::Schema;
use crate::sys::fork::PerProcess;
use crate::sys::lock;
use crate::sys::thread::lock;

/// The directory in which ends meet, and the settings of the ends that are opened through it.
///
/// Wherever a channel's name is taken, its [`Uri`] as text will do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Rendezvous {
    directory: Option<PathBuf>,
    group: Option<u32>,
    options: Options,
}

impl Rendezvous {
    /// Meets in this directory, and not in `ROPLAT_RUNTIME_DIR` or `/dev/shm/roplat-<uid>`.
    pub fn in_dir(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: Some(directory.into()),
            ..Self::default()
        }
    }

    /// Shares the directory with the users of a group, as `ROPLAT_RUNTIME_GROUP` does.
    pub fn group(self, gid: u32) -> Self {
        Self {
            group: Some(gid),
            ..self
        }
    }

    /// How many messages a ring holds. Only the producer's setting counts.
    pub fn capacity(mut self, messages: usize) -> Self {
        self.options.capacity = Some(messages);
        self
    }

    /// The size of variable payloads to make room for at once. Only the writer's setting counts.
    pub fn payload_bytes(mut self, bytes: usize) -> Self {
        self.options.payload_bytes = bytes;
        self
    }

    /// How many past messages are kept for an observer.
    pub fn history(mut self, messages: usize) -> Self {
        self.options.history = Some(messages);
        self
    }

    /// Replaces all settings of the ends.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Opens the writing end of a ring.
    pub fn producer<T: Shareable + ?Sized>(&self, name: &str) -> Result<Producer<T>> {
        self.open_writer(name, Kind::Ring, &T::schema())
            .map(Producer::new)
    }

    /// Opens the reading end of a ring.
    pub fn consumer<T: Shareable + ?Sized>(&self, name: &str) -> Result<Consumer<T>> {
        self.open_reader(name, Role::Consumer, Some(&T::schema()))
            .map(Consumer::new)
    }

    /// Opens the writing end of a latest-value channel.
    pub fn publisher<T: Shareable + ?Sized>(&self, name: &str) -> Result<Publisher<T>> {
        self.open_writer(name, Kind::Latest, &T::schema())
            .map(Publisher::new)
    }

    /// Opens a reading end of a latest-value channel.
    pub fn subscriber<T: Shareable + ?Sized>(&self, name: &str) -> Result<Subscriber<T>> {
        self.open_reader(name, Role::Subscriber, Some(&T::schema()))
            .map(Subscriber::new)
    }

    /// Opens an observer of a channel of either kind.
    pub fn observer<T: Shareable + ?Sized>(&self, name: &str) -> Result<Observer<T>> {
        self.open_reader(name, Role::Observer, Some(&T::schema()))
            .map(Observer::new)
    }

    /// Opens a type-erased producer or publisher.
    pub fn open_writer(&self, name: &str, kind: Kind, schema: &Schema) -> Result<Writer> {
        let place = self.join(name, kind.writer(), Some(schema))?;
        Writer::open(place, Shape::of(schema), Some(schema), &self.options)
    }

    /// Opens a type-erased consumer, subscriber or observer. With no schema it takes the channel's.
    pub fn open_reader(&self, name: &str, role: Role, schema: Option<&Schema>) -> Result<Reader> {
        if role.writes() {
            return Err(Error::invalid(format!("a {role} does not read")));
        }
        let place = self.join(name, role, schema)?;
        let schema = schema
            .cloned()
            .map_or_else(|| place.store.schema(), |schema| Ok(Some(schema)))?;
        if let Some(schema) = &schema {
            check_uri(name, schema)?;
        }
        Reader::open(place, schema.as_ref().map(Shape::of), schema.as_ref())
    }

    /// The runtime directory, as an absolute path.
    pub fn directory(&self) -> Result<PathBuf> {
        let named = self
            .directory
            .clone()
            .or_else(|| variable("ROPLAT_RUNTIME_DIR").map(PathBuf::from));
        let path = named.unwrap_or_else(Directory::default_path);
        // Without a final slash, which would make the system follow a symbolic link.
        Ok(path::absolute(&path)
            .on_path("resolve", &path)?
            .components()
            .collect())
    }

    pub(crate) fn shared_group(&self) -> Result<Option<u32>> {
        let (None, Some(text)) = (self.group, variable("ROPLAT_RUNTIME_GROUP")) else {
            return Ok(self.group);
        };
        let gid = text.to_string_lossy().trim().parse();
        gid.map(Some).map_err(|_| {
            Error::invalid(format!(
                "ROPLAT_RUNTIME_GROUP must be a group's number, not {text:?}"
            ))
        })
    }

    fn join(&self, name_or_uri: &str, role: Role, schema: Option<&Schema>) -> Result<Attachment> {
        let name = plain_name(name_or_uri)?;
        schema.map_or(Ok(()), |schema| check_uri(name_or_uri, schema))?;
        self.options.check()?;
        let directory = Directory::create(&self.directory()?, self.shared_group()?)?;
        sweep_once(&directory);

        let site = Site::new(&directory, &name);
        loop {
            let (Some(lock), Some(segment)) = (site.lock(true, PATIENCE)?, site.open(false)?)
            else {
                continue;
            };
            if segment.inode != lock.0.inode {
                continue;
            }
            let control = match segment.examine()? {
                Found::Empty => segment.format().inspect_err(|_| _ = lock.remove())?,
                Found::Live(control) => control,
                Found::Stale => {
                    lock.remove()?;
                    continue;
                }
            };
            let unused = control.roles().next().is_none();
            let joined = match agree(&segment, &control, role, schema) {
                Ok(()) => self.take_seat(segment, control, role),
                // A recorder must not keep a robot from restarting with a new message.
                Err(Error::SchemaMismatch { .. })
                    if role != Role::Observer
                        && control.roles().all(|other| other == Role::Observer) =>
                {
                    control.header().removed.store(1, Relaxed);
                    lock.remove()?;
                    continue;
                }
                Err(error) => Err(error),
            };
            return joined.inspect_err(|_| _ = unused.then(|| lock.remove()));
        }
    }

    fn take_seat(&self, segment: Segment, control: Control, role: Role) -> Result<Attachment> {
        lock::hold(&segment.file).on_path("hold", &segment.site.path)?;
        let (label, segment) = (segment.site.label.clone(), Arc::new(segment));
        let region = Region::new(control, Box::new(Arc::clone(&segment)), label);
        Attachment::join(&region, role, &self.options, |index| {
            let seat = &region.all_seats()[index];
            let program = env::args_os().next().map(PathBuf::from).unwrap_or_default();
            seat.process_id.store(std::process::id(), Relaxed);
            seat.process_name
                .store(program.file_name().unwrap_or_default().as_encoded_bytes());
            keeper::enrol(&region, &segment, index, role)
        })
    }
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub(super) fn plain_name(name_or_uri: &str) -> Result<String> {
    match Uri::is_meant(name_or_uri) {
        true => Ok(name_or_uri.parse::<Uri>()?.name().into()),
        false => name::check(name_or_uri).map(|()| name_or_uri.into()),
    }
}

fn check_uri(name_or_uri: &str, schema: &Schema) -> Result<()> {
    if Uri::is_meant(name_or_uri) {
        name_or_uri.parse::<Uri>()?.name_for(schema)?;
    }
    Ok(())
}

/// A process's first channel in a directory reclaims what earlier runs left there.
fn sweep_once(directory: &Directory) {
    static SWEPT: PerProcess<Mutex<HashSet<PathBuf>>> = PerProcess::new();
    if lock(SWEPT.get()).insert(directory.path.clone()) {
        sweep(directory);
    }
}

/// Checks that an end fits the channel, and settles what no end has said before.
fn agree(segment: &Segment, control: &Control, role: Role, schema: Option<&Schema>) -> Result<()> {
    let (theirs, ours) = (segment.schema_text()?, schema.map(Schema::to_string));
    let difference = match (control.kind(), role.kind(), schema) {
        (Some(kind), Some(wanted), _) if kind != wanted => Some(format!(
            "it is a {kind} channel, and a {role} needs a {wanted} channel"
        )),
        (.., Some(schema)) if theirs != ours => segment
            .schema()?
            .and_then(|theirs| theirs.first_difference(schema)),
        _ => None,
    };
    let header = control.header();
    if let Some(difference) = difference {
        // Those who wait for an end like this one should learn why none comes.
        let is_like = |other: Role| other != Role::Observer && other.writes() == role.writes();
        if role != Role::Observer && !control.roles().any(is_like) {
            control.refuse(role, &difference);
        }
        return Err(Error::SchemaMismatch {
            channel: segment.site.label.clone(),
            difference: difference.into(),
        });
    }
    if let (None, Some(ours)) = (theirs, ours) {
        segment.set_schema(control, &ours)?;
    }
    if let Some(kind) = role.kind() {
        header.kind.store(kind as u32, Release);
    }
    Ok(())
}
