//! Files that are damaged, foreign or deleted.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use roplat::Error;
use roplat::comm::{Status, wait_any};
use roplat::ipc::{ChannelState, FORMAT_VERSION};

use crate::stage::*;

#[test]
fn a_damaged_or_foreign_file_is_refused_with_its_cause() {
    let versions = format!("format version 99, and this program has version {FORMAT_VERSION}");
    type Damage = fn(&File) -> std::io::Result<()>;
    let damages: [(Damage, &str); 7] = [
        (|file| file.set_len(5), "truncated to 5 bytes"),
        (|file| file.set_len(9000), "truncated to 9000 bytes"),
        (|file| file.set_len(100_000), "truncated to 100000 of"),
        (|file| file.write_all_at(b"garbage", 0), "magic number"),
        (|file| file.write_all_at(&[99], 8), &versions),
        (
            |file| file.write_all_at(&[0xff; 8], 512),
            "counters are damaged",
        ),
        (
            |file| file.write_all_at(b"\x1b{{", 64 << 10),
            "schema is damaged",
        ),
    ];
    for (damage, cause) in damages {
        let stage = Stage::new();
        let holder = stage.open("produce", SMALL);
        holder.stop();
        let path = stage.meet().info(NAME).unwrap().unwrap().path;
        damage(&File::options().write(true).open(path).unwrap()).unwrap();

        let error = stage.meet().consumer::<[u64; SMALL]>(NAME).unwrap_err();
        let text = error.to_string();
        assert!(
            matches!(error, Error::Corrupt { .. }) && text.contains(cause),
            "{text}"
        );
        assert!(!text.contains('\x1b') && stage.meet().clean().unwrap().is_empty());
        drop(holder);
        assert_eq!(stage.meet().clean().unwrap(), [NAME]);
        stage.meet().consumer::<u8>(NAME).unwrap();
    }
}

#[test]
fn a_listing_shows_a_damaged_file_beside_the_others() {
    let stage = Stage::new();
    let _end = stage.meet().consumer::<u8>("sound").unwrap();
    fs::write(stage.path().join("junk.channel"), [0xff; 100]).unwrap();
    let states: Vec<_> = stage
        .meet()
        .list()
        .unwrap()
        .into_iter()
        .map(|info| info.state)
        .collect();
    assert!(matches!(
        states[..],
        [ChannelState::Unusable(_), ChannelState::Live]
    ));
}

#[test]
fn a_pair_whose_files_were_deleted_goes_on_and_reports_it() {
    let stage = Stage::new();
    let producer = stage.open("produce", SMALL);
    let mut consumer = stage.meet().consumer::<[u64; SMALL]>(NAME).unwrap();
    let mut lonely = stage.meet().consumer::<u8>("lonely").unwrap();
    let mut watcher = stage.meet().consumer::<u8>("watched").unwrap();
    watcher.descriptor().unwrap();
    let publisher = stage.meet().publisher::<u8>("pose").unwrap();
    fs::remove_dir_all(stage.path()).unwrap();

    let mut third = stage.meet().producer::<[u64; SMALL]>(NAME).unwrap();
    assert_eq!(third.status(), Status::NotReady);
    (1..5000).for_each(|number| assert_eq!(consumer.pop(LONG).unwrap(), [number; SMALL]));

    assert!(matches!(lonely.pop(LONG), Err(Error::Removed { .. })));
    assert_eq!(wait_any(&mut [&mut watcher], LONG).unwrap(), 0);
    assert_eq!(watcher.status(), Status::Removed);
    producer.says("was removed: its ends go on, but no new one can find them");

    // Closing the old ends leaves the new file alone.
    drop((producer, consumer, lonely, watcher, publisher));
    let _heir = stage.meet().consumer::<[u64; SMALL]>(NAME).unwrap();
    assert_eq!(third.status(), Status::Connected);
}
