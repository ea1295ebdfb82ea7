//! Parameters, set by their own node, by another and from a file.

use std::fs;
use std::sync::mpsc;

use roplat::Error;
use roplat::msgs::parameter::v1::ParameterEvent;
use roplat::msgs::parameter::v1::parameter_event::EventType;
use roplat::node::{Declaration, Parameters, Value};

use crate::support::*;

on_both_routes!(another_node_gets_and_sets_all_or_nothing);

fn declare(parameters: &Parameters) {
    for declaration in [
        Declaration::new("gain", 1.5)
            .range(0..=10)
            .description("of the wheel loop"),
        Declaration::new("wheel.count", 4u64),
        Declaration::new("mode", "slow").one_of(["slow", "fast"]),
        Declaration::new("serial", vec![1u8, 2]).read_only(),
        Declaration::new("lights", false),
    ] {
        parameters.declare(declaration).unwrap();
    }
}

fn another_node_gets_and_sets_all_or_nothing(Pair { a, b, .. }: &Pair) {
    let (_events, events) = collect::<ParameterEvent>(b, "/parameter/c/events");
    await_declarations(b, a);
    let node = a.context().create_node("c").unwrap();
    declare(node.parameters());
    (0..5).for_each(|_| assert_eq!(next(&events).event_type(), EventType::Declared));
    let (sender, changes) = mpsc::channel();
    let _watcher = node
        .parameters()
        .watch(move |values| sender.send(values.to_vec()).unwrap())
        .unwrap();

    let remote = b.parameters_of("c").unwrap();
    assert_eq!(remote.get::<f64>("gain", LONG).unwrap(), 1.5);
    assert_eq!(remote.all(None).unwrap()["gain"], 1.5.into());
    let gain = remote
        .describe(&[], LONG)
        .unwrap()
        .remove(0)
        .definition
        .unwrap();
    assert_eq!(
        (&*gain.description, gain.range.unwrap().to_value),
        ("of the wheel loop", 10.0)
    );
    assert_mentions(
        remote.get::<f64>("gian", LONG).unwrap_err(),
        &["no parameter \"gian\""],
    );

    let before = node.parameters().all().unwrap();
    let refused: [(_, Value, _); 7] = [
        ("gain", 10.5.into(), "from 0 to 10"),
        ("gain", f64::NAN.into(), "no number"),
        ("gain", "high".into(), "its type is Double"),
        ("wheel.count", (-1).into(), "its type is Uint64"),
        ("mode", "wild".into(), "one of"),
        ("serial", vec![3u8].into(), "read-only"),
        ("nothing", 1.into(), "no parameter"),
    ];
    for (name, value, reason) in refused {
        let values = [("lights", true.into()), (name, value)];
        assert_mentions(
            remote.set_all(values.clone(), LONG).unwrap_err(),
            &[name, reason],
        );
        assert_mentions(
            node.parameters().set_all(values).unwrap_err(),
            &[name, reason],
        );
    }
    assert_eq!(node.parameters().all().unwrap(), before);

    remote
        .set_all([("gain", 3.into()), ("mode", "fast".into())], LONG)
        .unwrap();
    assert_eq!(node.parameters().get::<f64>("gain").unwrap(), 3.0);
    assert_eq!(
        next(&changes),
        [
            ("gain".into(), Value::Double(3.0)),
            ("mode".into(), "fast".into())
        ]
    );
    let event = next(&events);
    assert_eq!(
        (event.event_type(), event.parameters.len()),
        (EventType::Changed, 2)
    );
}

#[test]
fn bad_declarations_and_wrong_types_are_refused() {
    let Pair { a, .. } = &Pair::local();
    let parameters = a.parameters();
    declare(parameters);
    assert!(matches!(
        parameters.declare(Declaration::new("gain", 1.0)),
        Err(Error::InUse(_))
    ));
    assert_mentions(
        parameters.declare(Declaration::new("a b", 1)).unwrap_err(),
        &["' '"],
    );
    assert_mentions(
        parameters
            .declare(Declaration::new("x", 11).range(0..=10))
            .unwrap_err(),
        &["from 0 to 10"],
    );
    assert_mentions(
        parameters.get::<bool>("gain").unwrap_err(),
        &["Double", "bool"],
    );
    assert_eq!(parameters.get::<i64>("wheel.count").unwrap(), 4);
}

#[test]
fn a_file_gives_first_values() {
    let (pair, directory) = (Pair::local(), tempfile::tempdir().unwrap());
    let (parameters, file) = (pair.a.parameters(), directory.path().join("robot.toml"));
    let load = |text: &str| {
        fs::write(&file, text).unwrap();
        parameters.load(&file)
    };
    load("[a]\ngain = 2\nserial = [9]\nwheel.count = 6\nlimit = 99\n[b]\nlights = true").unwrap();
    declare(parameters);
    let expected = [
        Value::Double(2.0),
        false.into(),
        "slow".into(),
        vec![9u8].into(),
        Value::Uint(6),
    ];
    assert_eq!(
        parameters.all().unwrap().into_values().collect::<Vec<_>>(),
        expected
    );
    assert_mentions(
        parameters
            .declare(Declaration::new("limit", 1).range(0..=9))
            .unwrap_err(),
        &["robot.toml", "limit", "99"],
    );

    for (text, reason) in [
        ("[a]\ngain =", "line 2"),
        ("gain = 1", "outside"),
        ("[a]\nx = [0.5]", "array of bytes"),
        ("[a]\ngain = 3\nmode = 1", "mode"),
    ] {
        assert_mentions(load(text).unwrap_err(), &["robot.toml", reason]);
    }
    assert_eq!(parameters.get::<f64>("gain").unwrap(), 2.0);
}
