//! How ends find each other, and whom they refuse.

use std::time::Duration;

use roplat::Error;
use roplat::comm::{Kind, Shareable, Status};
use roplat::ipc::{MAX_NAME, MAX_READERS, Uri};

use crate::support::*;

#[test]
fn a_producer_that_came_first_waits_for_a_consumer() {
    let lab = Lab::new();
    let mut producer = lab.meet().producer::<u8>("cmd").unwrap();
    assert_eq!(
        (producer.status(), producer.capacity()),
        (Status::NotReady, 1024)
    );
    let error = producer.try_push(1).unwrap_err().error;
    assert_matches!(&error, Error::NotReady { .. });
    assert!(
        error
            .to_string()
            .contains(lab.meet().directory().unwrap().to_str().unwrap())
    );
    assert_matches!(
        producer.push(1, SHORT).unwrap_err().error,
        Error::NotReady { .. }
    );

    let mut consumer = None;
    let open = || consumer = lab.meet().consumer::<u8>("cmd").ok();
    once_asleep(|| producer.push(2, None), open).unwrap();
    assert_eq!(consumer.unwrap().try_pop(), Some(2));
}

#[test]
fn an_idle_consumer_that_came_first_gets_all_from_a_producer_that_exits() {
    let lab = Lab::new();
    let mut consumer = lab.meet().capacity(1).consumer::<u32>("cmd").unwrap();
    assert_matches!(consumer.pop(Duration::ZERO), Err(Error::NotReady { .. }));
    let mut producer = lab.meet().capacity(5000).producer::<u32>("cmd").unwrap();
    (0..5000).for_each(|n| producer.try_push(n).unwrap());
    drop(producer);
    assert!(std::iter::from_fn(|| consumer.try_pop()).eq(0..5000));
}

#[test]
fn two_directories_never_meet() {
    let (here, there) = (Lab::new(), Lab::new());
    let _consumer = here.meet().consumer::<u8>("cmd").unwrap();
    assert_eq!(
        there.meet().producer::<f32>("cmd").unwrap().status(),
        Status::NotReady
    );
}

#[test]
fn a_second_writer_or_consumer_is_refused_with_the_holder_named() {
    let lab = Lab::new();
    let meet = lab.meet();
    let open = || {
        (
            meet.producer::<u8>("cmd"),
            meet.consumer::<u8>("cmd"),
            meet.publisher::<u8>("pose"),
        )
    };
    let (_holders, second) = (open(), open());
    for error in [
        second.0.unwrap_err(),
        second.1.unwrap_err(),
        second.2.unwrap_err(),
    ] {
        assert_matches!(&error, Error::InUse(_));
        assert!(
            error
                .to_string()
                .contains(&format!("process {} (channels", std::process::id()))
        );
    }
}

#[test]
fn subscribers_come_and_go_up_to_the_limit_and_memory_follows_them() {
    type Image = [u8; 64 << 10];
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<Image>("image").unwrap();
    let mut publish = || (0..300).for_each(|_| publisher.loan().unwrap().commit());
    publish();
    let alone = lab.memory("image");
    let subscribe = || lab.meet().subscriber::<Image>("image");
    let mut subscribers: Vec<_> = (0..MAX_READERS).map(|_| subscribe().unwrap()).collect();
    assert!(subscribers.iter_mut().all(|end| end.get_latest().is_some()));
    assert_matches!(subscribe(), Err(Error::InUse(_)));
    publish();
    assert!(lab.memory("image") > alone + MAX_READERS as u64 * (64 << 10));
    subscribers.clear();
    publish();
    assert!(lab.memory("image") < alone + (256 << 10));
    assert!(subscribe().unwrap().get_latest().is_some());
}

macro_rules! pose {
    ($module:ident $(($($option:tt)*))?: $($field:ident: $type:ty),*; $inner:ty) => {
        mod $module {
            #[roplat::roplat_msg]
            #[repr(C)]
            pub struct Stamp { nanos: $inner }

            #[roplat::roplat_msg$(($($option)*))?]
            #[repr(C)]
            pub struct Pose { $($field: $type,)* stamp: Stamp }
        }
    };
}
pose!(original: x: f32, y: f32, joints: [u8; 6]; u64);
pose!(twin: x: f32, y: f32, joints: [u8; 6]; u64);
pose!(longer: x: f32, y: f32, joints: [u8; 7]; u64);
pose!(nested: x: f32, y: f32, joints: [u8; 6]; i64);
pose!(reordered: y: f32, x: f32, joints: [u8; 6]; u64);
pose!(retyped: x: f32, y: i32, joints: [u8; 6]; u64);
pose!(revised(version = 2): x: f32, y: f32, joints: [u8; 6]; u64);

#[test]
fn any_change_of_a_message_is_refused_by_name_on_both_sides() {
    let lab = Lab::new();
    let mut consumer = lab.meet().consumer::<original::Pose>("pose").unwrap();
    for (schema, words) in [
        (longer::Pose::schema(), &["joints", "6", "7"][..]),
        (nested::Pose::schema(), &["stamp.nanos", "u64", "i64"]),
        (reordered::Pose::schema(), &["x", "y"]),
        (retyped::Pose::schema(), &["y", "f32", "i32"]),
        (revised::Pose::schema(), &["version", "1", "2"]),
    ] {
        let told = lab.meet().open_writer("pose", Kind::Ring, &schema).err();
        assert_eq!(consumer.status(), Status::SchemaMismatch);
        for error in [told, consumer.pop(SHORT).err()] {
            let Some(Error::SchemaMismatch { difference, .. }) = error else {
                panic!("{error:?}")
            };
            assert!(
                words.iter().all(|word| difference.contains(word)),
                "{difference}"
            );
        }
    }
    let _producer = lab.meet().producer::<twin::Pose>("pose").unwrap();
    assert_eq!(consumer.status(), Status::Connected);
}

#[test]
fn the_two_kinds_do_not_mix() {
    let lab = Lab::new();
    let _publisher = lab.meet().publisher::<u8>("pose").unwrap();
    let error = lab.meet().consumer::<u8>("pose").unwrap_err();
    assert!(
        error
            .to_string()
            .contains("a consumer needs a ring channel"),
        "{error}"
    );
}

#[test]
fn a_uri_names_a_channel_and_pins_its_type() {
    let lab = Lab::new();
    let uri = Uri::of::<revised::Pose>("lab/pose").unwrap();
    let id = revised::Pose::schema().id();
    assert_eq!(
        uri.to_string(),
        format!("roplat-ipc://lab/pose?msg={id:016x}&v=2")
    );
    let as_typed = format!(" ROPLAT-IPC://lab/pose?V=2&msg=0x{id:X}\r\n");
    assert_eq!(as_typed.parse::<Uri>().unwrap(), uri);

    assert_matches!(
        lab.meet().consumer::<original::Pose>(&uri.to_string()),
        Err(Error::SchemaMismatch { .. })
    );
    let _consumer = lab
        .meet()
        .consumer::<revised::Pose>(&uri.to_string())
        .unwrap();
    assert_eq!(
        lab.meet()
            .producer::<revised::Pose>("lab/pose")
            .unwrap()
            .status(),
        Status::Connected
    );

    for (text, cause) in [
        ("http://lab/pose?msg=1", "must begin with"),
        ("roplat-ipc://lab/pose", "lacks"),
        ("roplat-ipc://lab/pose?msg=xyz", "hexadecimal"),
        ("roplat-ipc://lab/pose?msg=1&msg=2", "repeated"),
        ("roplat-ipc://../pose?msg=1", "cannot begin with '.'"),
    ] {
        assert!(
            text.parse::<Uri>().unwrap_err().to_string().contains(cause),
            "{text}"
        );
    }
}

#[test]
fn a_name_works_or_gets_a_clear_error() {
    let lab = Lab::new();
    let longest = "n".repeat(MAX_NAME);
    let names = [
        "a",
        "A",
        "a.b/c-d_e",
        "a..b",
        &longest,
        "рука/поза",
        "机器人/位姿",
    ];
    let mut ends = names.map(|name| lab.meet().consumer::<u8>(name).unwrap());
    assert!(ends.iter_mut().all(|end| end.descriptor().is_ok()));
    assert!(
        lab.meet()
            .list()
            .unwrap()
            .iter()
            .map(|channel| &channel.name)
            .all(|name| names.contains(&name.as_str()))
    );
    assert_eq!(lab.meet().list().unwrap().len(), names.len());
    drop(ends);

    for (name, cause) in [
        ("", "empty"),
        ("/pose", "'/' at an end"),
        ("../pose", "cannot begin with '.'"),
        ("lab/../../pose", "cannot begin with '.'"),
        ("my pose", "' ' is not allowed"),
        ("a+b", "'+' is not allowed"),
        ("pose\x1b[2J", "'\\u{1b}' is not allowed"),
        (&"n".repeat(1000), "200 bytes, not 1000"),
    ] {
        let error = lab.meet().producer::<u8>(name).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains('\x1b'), "{error}");
    }
    assert_eq!(lab.files(), 0);
}
