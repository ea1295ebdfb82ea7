//! The real command, watching channels that these tests hold open.

use std::fs;
use std::io::BufRead;
use std::time::Duration;

use roplat::comm::raw::Role;
use roplat::comm::{Frame, Kind};
use roplat::ipc::Uri;
use roplat::schema::{Message, Schema};
use serde_json::{Value, json};

use crate::lab::{Lab, Order, order, words};

#[test]
fn list_and_info_show_type_ends_and_backlog() {
    let lab = Lab::new();
    assert_eq!(lab.json("list"), json!([]));
    assert!(lab.run("list").2.starts_with("no channels in /"));
    let mut producer = lab
        .meet()
        .capacity(8)
        .producer::<Order>("lab/orders")
        .unwrap();
    let mut consumer = lab.meet().consumer::<Order>("lab/orders").unwrap();
    let _waiting = lab.meet().subscriber::<Frame<u16, u8>>("camera").unwrap();
    assert_eq!(producer.try_push_batch(&[order(), order(), order()]), 3);
    consumer.try_pop().unwrap();

    let info = lab.json("info lab/orders");
    assert_eq!(lab.json("list")[1], info);
    let uri = Uri::of::<Order>("lab/orders").unwrap();
    assert_eq!(lab.json(&format!("info {uri}")), info);
    assert_eq!(
        (&info["type"], &info["kind"], &info["uri"]),
        (&json!("Order"), &json!("ring"), &json!(uri.to_string()))
    );
    assert_eq!(
        (&info["sent"], &info["backlog"], &info["capacity"]),
        (&json!(3), &json!(2), &json!(8))
    );
    assert_eq!(info["layout"], Schema::of::<Order>().to_string());
    assert_eq!(info["schema_id"], format!("{:016x}", Order::SCHEMA_ID));
    assert_eq!(info["ends"][0]["pid"], std::process::id());

    let me = format!(
        "{}[{}]",
        info["ends"][0]["process"].as_str().unwrap(),
        std::process::id()
    );
    assert!(me.starts_with("command-"));
    assert_eq!(
        words(&lab.run("list").1)[1..],
        [
            format!("camera latest-value Frame<u16, u8> - - {me}"),
            format!("lab/orders ring Order 2/8 {me} {me}")
        ]
    );
    let text = words(&lab.run("info lab/orders").1);
    for line in [
        &format!("consumer {me}"),
        "0 48 Order (version 2)",
        "Move = 1",
        "24 4 speed: f32",
    ] {
        assert!(
            text.iter().any(|found| found == line),
            "no {line:?} in {text:#?}"
        );
    }
}

#[test]
fn echo_prints_foreign_text_harmlessly_and_takes_nothing() {
    let lab = Lab::new();
    let (text, json) = (
        lab.watch("echo -n 1", "orders"),
        lab.watch("echo -n 1 --json", "orders"),
    );
    let mut consumer = lab.meet().consumer::<Order>("orders").unwrap();
    let mut producer = lab.meet().producer::<Order>("orders").unwrap();
    assert!(producer.try_push(order()).is_ok());

    let expected = r#"{label: "é\"\u{1b}[2J\u{9b}\u{202e}", steps: [Move {speed: 0.1}, Stop], id: 18446744073709551615}"#;
    assert_eq!(text.finish().1.trim_end(), expected);
    let expected = r#"{"label":"é\"\u001b[2J\u009b\u202e","steps":[{"Move":{"speed":0.1}},"Stop"],"id":18446744073709551615}"#;
    assert_eq!(json.finish().1.trim_end(), expected);
    assert_eq!(consumer.try_pop().unwrap().id, u64::MAX);
}

#[test]
fn echo_shortens_long_lists_for_people_only() {
    let lab = Lab::new();
    let runs =
        ["", " --full", " --json"].map(|option| lab.watch(&format!("echo -n 1{option}"), "scan"));
    let mut ranges = vec![1.5_f32; 1000];
    ranges[..3].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    let mut publisher = lab.meet().publisher::<[f32]>("scan").unwrap();
    publisher.publish(&ranges[..]).unwrap();
    let [short, full, json] = runs.map(|run| run.finish().1);
    assert!(short.starts_with("[NaN, inf, -inf, 1.5, ") && short.ends_with("1.5, … 984 more]\n"));
    assert_eq!(
        (full.matches("1.5").count(), json.matches("1.5").count()),
        (997, 997)
    );
    assert!(json.starts_with(r#"["NaN","Infinity","-Infinity",1.5,"#));
}

#[test]
fn echo_follows_a_restart_with_another_type() {
    let lab = Lab::new();
    let mut echo = lab.watch("echo -n 2", "value");
    let mut first = lab.meet().publisher::<u8>("value").unwrap();
    first.publish(7);
    assert_eq!(echo.line(), "7");
    drop(first);
    echo.await_note("the writer has gone");
    let mut second = lab.meet().publisher::<[f64; 2]>("value").unwrap();
    lab.await_observer("value", &echo);
    second.publish([1.0, 2.0]);
    assert_eq!(echo.line(), "[1.0, 2.0]");
    assert_eq!(echo.finish().0, 0);
}

#[test]
fn echo_accounts_for_every_message_that_it_was_too_slow_for() {
    const SENT: u64 = 100_000;
    let lab = Lab::new();
    let mut echo = lab.watch("echo", "fast");
    let mut publisher = lab.meet().publisher::<u64>("fast").unwrap();
    // Nobody reads the output yet, so the command stalls on its full pipe.
    (1..=SENT).for_each(|number| publisher.publish(number));
    let printed = 1 + std::iter::repeat_with(|| echo.line())
        .take_while(|line| *line != SENT.to_string())
        .count();
    echo.child.kill().unwrap();
    let missed = |note: &str| {
        note.strip_prefix("missed ")?
            .strip_suffix(" messages")?
            .parse::<u64>()
            .ok()
    };
    let missed: u64 = (&mut echo.notes)
        .lines()
        .filter_map(|note| missed(&note.unwrap()))
        .sum();
    assert!(missed > 0);
    assert_eq!(printed as u64 + missed, SENT);
}

#[test]
fn echo_reports_invalid_messages() {
    let lab = Lab::new();
    let echo = lab.watch("echo -n 1", "flag");
    let mut writer = lab
        .meet()
        .open_writer("flag", Kind::Latest, &Schema::of::<bool>())
        .unwrap();
    for byte in [2, 1] {
        // SAFETY: the claimed payload is one byte, and readers check it.
        unsafe {
            writer.claim(0).unwrap().write(byte);
            writer.commit().unwrap();
        }
    }
    let (_, out, notes) = echo.finish();
    assert!(
        out == "true\n" && notes.contains("skipped 1 invalid"),
        "{out} {notes}"
    );
}

#[test]
fn a_closed_pipe_ends_echo_quietly() {
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<u8>("value").unwrap();
    let mut echo = lab.watch("echo", "value");
    echo.out = None;
    // Another test's child may briefly hold a copy of the pipe, so one message may not be enough.
    while echo.child.try_wait().unwrap().is_none() {
        publisher.publish(1);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(echo.finish(), (0, String::new(), String::new()));
}

#[test]
fn hz_counts_every_message() {
    let lab = Lab::new();
    let mut hz = lab.watch("hz --json --window 0.02", "ticks");
    let mut publisher = lab.meet().publisher::<u64>("ticks").unwrap();
    let mut report_on = |count: u64| {
        (0..count).for_each(|number| publisher.publish(number));
        let (mut reported, mut report) = (0, Value::Null);
        while reported < count {
            report = serde_json::from_str(&hz.line()).unwrap();
            reported += report["messages"].as_u64().unwrap();
        }
        assert_eq!(reported, count);
        report
    };
    report_on(50_000);
    let report = report_on(1);
    let number = |name: &str| report[name].as_f64().unwrap();
    assert!((number("hz") * number("longest_gap") - 1.0).abs() < 1e-6);
    assert!((number("bytes_per_second") / number("hz") - 8.0).abs() < 1e-6);
    assert_eq!(
        lab.run("hz quiet -n 2 -w 0.001").1,
        "0 messages\n0 messages\n"
    );
}

#[test]
fn clean_removes_what_is_dead_or_damaged_and_nothing_else() {
    let lab = Lab::new();
    let _live = lab.meet().publisher::<u8>("live").unwrap();
    drop(lab.watch("echo", "killed"));
    fs::write(lab.0.path().join("damaged.channel"), "not a channel at all").unwrap();
    fs::write(lab.0.path().join("notes.txt"), "mine").unwrap();
    let (_, out, notes) = lab.run("list");
    assert_eq!(
        words(&out)[1..3],
        ["damaged (unusable) - - - -", "killed (stale) - - - -"]
    );
    assert!(notes.contains("magic number"));

    assert_eq!(lab.json("clean"), json!(["damaged", "killed"]));
    assert!(lab.run("clean").2.starts_with("nothing to remove"));
    assert_eq!(lab.json("list")[0]["name"], "live");
    assert!(lab.0.path().join("notes.txt").exists());
}

#[test]
fn gen_writes_both_languages_once() {
    let lab = Lab::new();
    fs::write(
        lab.0.path().join("m.rs"),
        "#[roplat_msg] #[repr(C)] struct P { x: f32 }",
    )
    .unwrap();
    let line = "gen m.rs --cpp include --python py";
    assert_eq!(lab.run(line).1, "wrote include/m.h\nwrote py/m.py\n");
    assert_eq!(
        lab.run(line).1,
        "unchanged include/m.h\nunchanged py/m.py\n"
    );
    assert!(
        fs::read_to_string(lab.0.path().join("include/m.h"))
            .unwrap()
            .contains("float x;")
    );
}

#[test]
fn mistakes_get_a_status_and_a_reason() {
    let lab = Lab::new();
    for (line, status, reason) in [
        ("info absent", 1, "there is no channel 'absent' in /"),
        ("echo ../up", 1, "is no channel name"),
        ("echo quiet -t 0.01", 1, "no message came on 'quiet'"),
        ("hz quiet -t 0.01", 1, "no message came on 'quiet'"),
        ("echo quiet -t nan", 2, "expected a number of seconds"),
        ("echo quiet -n 0", 2, "--count"),
        ("gen m.rs", 2, "--cpp"),
        ("gen \u{1b}.rs --cpp out", 1, "\\u{1b}.rs: No such file"),
    ] {
        let (found, out, notes) = lab.run(line);
        assert!(
            found == status && out.is_empty() && notes.contains(reason),
            "{line}: {found} {notes}"
        );
    }
    assert_eq!(lab.json("list"), json!([]));
}

#[test]
fn the_manual_s_examples_run() {
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<Order>("lab/orders").unwrap();
    // The examples from there on need a robot.
    let (manual, _) = crate::lab::MANUAL.split_once("\n## Link\n").unwrap();
    let examples = Vec::from_iter(
        manual
            .lines()
            .filter_map(|line| line.strip_prefix("$ roplat ")),
    );
    assert!(examples.len() >= 5);
    let _observers =
        ["lab/gain", "lab/goal"].map(|name| lab.meet().open_reader(name, Role::Observer, None));
    for example in examples {
        let mut run = lab.start(&example.replace('\'', ""));
        while run.child.try_wait().unwrap().is_none() {
            publisher.publish(order());
            std::thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(run.finish().0, 0, "{example}");
    }
}

#[cfg(feature = "link")]
#[test]
fn router_joins_its_directory_to_another_host() {
    use roplat::link::{Context, Options, Profile};

    let (near, far) = (Lab::new(), Lab::new());
    let node = |lab: &Lab, profile, connect: &str| {
        let runtime_dir = Some(lab.0.path().into());
        let link = Options {
            profile,
            connect: connect.into(),
            runtime_dir,
            ..Options::default()
        };
        Context::new(roplat::RuntimeOptions {
            link,
            .."r1".into()
        })?
        .create_node("n")
    };
    let robot = node(&near, Profile::Auto, "").unwrap();
    let _service = robot
        .create_service("/add", |number: &u8| number + 1)
        .unwrap();
    let mut router = near.start("router --listen tcp/127.0.0.1:0");
    let line = router.out.as_mut().unwrap().next().unwrap().unwrap();
    let visitor = node(
        &far,
        Profile::Client,
        line.strip_prefix("listening on ").unwrap(),
    )
    .unwrap();
    let client = visitor.create_client::<u8, u8>("/add").unwrap();
    assert_eq!(client.call(1, Duration::from_secs(60)).unwrap(), 2);

    let (status, _, notes) = near.run("router --listen tcp/127.0.0.1:0");
    assert!(
        status == 1 && notes.contains("already has a router"),
        "{notes}"
    );
    assert_eq!(near.run("router --mutual").0, 2);
}
