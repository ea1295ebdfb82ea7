//! The input becomes a channel's file, which is then listed, inspected, opened and used.
//!
//! Random bytes would stop at the magic number. So the first byte picks the file of a real channel
//! with messages in it, and each further seven bytes damage that file. If the first byte picks no
//! channel, the rest is the file itself.

#![no_main]

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::time::Duration;

use roplat::comm::raw::{Reader, Role, Writer};
use roplat::comm::{End, Kind};
use roplat::ipc::Rendezvous;
use roplat::schema::{Decoder, Schema};

const NAME: &str = "fuzzed";
const FILE: &str = "fuzzed.channel";
/// A payload in its slot, one in a block, and a variable one.
const SCHEMAS: [&str; 3] = ["P(8,4){on@0:bool,x@4:f32}", "[u64;100]", "Frame<bool,u16>"];
/// Where the header, the seats, the runs' entries, the schema and the first run's slots lie.
const AREAS: [u64; 5] = [0, 1024, 1024 + 128 * 256, 64 << 10, 6 * (64 << 10)];
const PAGE: usize = 4096;

/// The file of a live channel.
struct Snapshot {
    kind: Kind,
    schema: Schema,
    len: u64,
    /// Those that are not all zeros, with their offsets.
    pages: Vec<(u64, Vec<u8>)>,
}

static SNAPSHOTS: LazyLock<Vec<Snapshot>> = LazyLock::new(|| {
    let of_kind = |kind| SCHEMAS.map(|text| Snapshot::take(kind, text.parse().unwrap()));
    [Kind::Ring, Kind::Latest]
        .into_iter()
        .flat_map(of_kind)
        .collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Not as `init`, since libFuzzer installs its own signal handlers after that.
    limit_file_size();
    let Some((&choice, rest)) = input.split_first() else {
        return;
    };
    let directory = scratch();
    let file = File::create_new(directory.path().join(FILE)).unwrap();
    let snapshot = SNAPSHOTS.get(usize::from(choice % 8).wrapping_sub(1));
    match snapshot {
        Some(snapshot) => snapshot.write(&file, rest),
        None => file.write_all_at(rest, 0).unwrap(),
    }
    if choice < 224 {
        hold(&file);
    }
    exercise(
        &Rendezvous::in_dir(directory.path()),
        snapshot.unwrap_or(&SNAPSHOTS[0]),
    );
});

impl Snapshot {
    fn take(kind: Kind, schema: Schema) -> Self {
        let directory = scratch();
        let rendezvous = Rendezvous::in_dir(directory.path()).capacity(4);
        let mut writer = rendezvous.open_writer(NAME, kind, &schema).unwrap();
        // The reader goes, so that there is room for another, and leaves its messages behind.
        let reader = rendezvous.open_reader(NAME, kind.reader(), None).unwrap();
        assert_eq!(send(&mut writer, &schema), 3);
        drop(reader);
        let bytes = fs::read(directory.path().join(FILE)).unwrap();
        let pages = (0..).step_by(PAGE).zip(bytes.chunks(PAGE).map(Vec::from));
        let pages = pages
            .filter(|(_, page)| page.iter().any(|byte| *byte != 0))
            .collect();
        Self {
            kind,
            schema,
            len: bytes.len() as u64,
            pages,
        }
    }

    /// Each damage is an area, an offset of two bytes, and four bytes to put there. An area past
    /// the last one cuts the file short instead.
    fn write(&self, file: &File, damages: &[u8]) {
        file.set_len(self.len).unwrap();
        for (offset, page) in &self.pages {
            file.write_all_at(page, *offset).unwrap();
        }
        for &[area, low, high, ref bytes @ ..] in damages.as_chunks::<7>().0 {
            let offset = u64::from(u16::from_le_bytes([low, high]));
            match AREAS.get(usize::from(area) % (AREAS.len() + 1)) {
                Some(start) => file.write_all_at(bytes, start + offset % 256 * 4).unwrap(),
                None => file.set_len(offset * 8).unwrap(),
            }
        }
    }
}

fn exercise(rendezvous: &Rendezvous, Snapshot { kind, schema, .. }: &Snapshot) {
    assert_eq!(rendezvous.list().unwrap().len(), 1);
    assert!(rendezvous.info(NAME).unwrap().is_some());
    let readers = [(Role::Observer, None), (kind.reader(), Some(schema))];
    let mut readers: Vec<_> = readers
        .iter()
        .flat_map(|(role, schema)| rendezvous.open_reader(NAME, *role, *schema))
        .collect();
    readers.iter_mut().for_each(receive);
    if let Ok(mut writer) = rendezvous.open_writer(NAME, *kind, schema) {
        send(&mut writer, schema);
        readers.iter_mut().for_each(receive);
    }
    drop(readers);
    rendezvous.clean().unwrap();
}

/// Tries to send three blank messages, and says how many went.
fn send(writer: &mut Writer, schema: &Schema) -> usize {
    let elements = schema.element().map_or(0, |_| 5);
    let try_send = |_: &u8| {
        writer.claim(elements).is_ok_and(|payload| {
            // SAFETY: the payload has this size, and zeros are valid for each of the schemas.
            unsafe {
                payload.write_bytes(0, size(schema, elements));
                writer.commit().is_ok()
            }
        })
    };
    (0..3).filter(try_send).count()
}

/// Whatever the file says, each message that a reader gets is a whole, valid value.
fn receive(reader: &mut Reader) {
    for _ in 0..8 {
        if let Ok(sample) = reader.read_within(Some(Duration::ZERO)) {
            let schema = reader.schema().unwrap();
            // SAFETY: the reader promises a payload of this size.
            let bytes = unsafe {
                std::slice::from_raw_parts(sample.data.as_ptr(), size(schema, sample.elements))
            };
            Decoder::new(schema)
                .decode(&std::hint::black_box(bytes.to_vec()))
                .unwrap();
            reader.finish();
        }
        std::hint::black_box((reader.status(), reader.unread(), reader.age()));
    }
}

fn size(schema: &Schema, elements: usize) -> usize {
    schema.head_size() + elements * schema.element_size().unwrap_or(0)
}

fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").unwrap()
}

/// Takes the lock that marks a file as in use. Without it the file is stale, and hardly read.
fn hold(file: &File) {
    let lock = libc::flock {
        l_type: libc::F_RDLCK as _,
        l_whence: 0,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    };
    // SAFETY: this command takes a pointer to an `flock`.
    assert_eq!(
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &lock) },
        0
    );
}

/// A damaged size must not fill the machine's shared memory.
fn limit_file_size() {
    let limit = libc::rlimit {
        rlim_cur: 256 << 20,
        rlim_max: 256 << 20,
    };
    // SAFETY: the limit is a valid `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
    // SAFETY: it installs no handler. Growth past the limit is now an error, not the end.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
