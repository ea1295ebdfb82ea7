//! `record` and `play`.

use std::fs;
use std::io::Read;
use std::process::Command;
use std::time::{Duration, Instant};

use roplat::comm::{Consumer, Frame, Publisher};
use roplat::schema::BoundedVec;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::lab::{Lab, Order, PATIENCE, ROPLAT, Run, eventually, order, words};

/// Written by the first release with recording format 1, from [`send_samples`]. It never changes.
pub const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.mcap");

const SCAN: [f32; 4] = [1.5, -0.0, f32::INFINITY, f32::from_bits(0x7fc0_1234)];

/// With the other samples, every kind of part that a message can have.
#[roplat::roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
struct Zoo {
    flag: bool,
    gear: Gear,
    signed: [[i8; 2]; 2],
    long: i64,
    wide: f64,
    bytes: [[u8; 2]; 2],
    some: BoundedVec<u16, 4>,
}

#[roplat::roplat_msg]
#[repr(i8)]
#[derive(Clone, Debug, PartialEq)]
enum Gear {
    Reverse = -1,
}

fn zoo() -> Zoo {
    Zoo {
        flag: true,
        gear: Gear::Reverse,
        signed: [[-128, 127], [0, -1]],
        long: i64::MIN,
        wide: 0.1,
        bytes: [[1, 2], [3, 4]],
        some: [65_535, 7][..].try_into().unwrap(),
    }
}

pub fn record(lab: &Lab, line: &str) -> Run {
    let mut run = lab.start(&format!("record --json -o {line}"));
    run.await_note("recording to");
    run
}

pub fn counts(run: Run) -> Value {
    let (status, out, notes) = run.interrupt();
    assert_eq!(status, 0, "{notes}");
    serde_json::from_str(&out).unwrap()
}

fn numbered(id: u64) -> Order {
    Order { id, ..order() }
}

fn send_samples(lab: &Lab) {
    let _consumer = lab.meet().consumer::<Order>("lab/orders").unwrap();
    let mut orders = lab.meet().producer::<Order>("lab/orders").unwrap();
    assert_eq!(
        orders.try_push_batch(&[numbered(0), numbered(1), order()]),
        3
    );
    let mut scan = lab.meet().publisher::<[f32]>("scan").unwrap();
    scan.publish(&SCAN[..]).unwrap();
    let mut camera = lab.meet().publisher::<Frame<i16, u8>>("camera").unwrap();
    camera.publish((-300, &[1, 2, 255][..])).unwrap();
    lab.meet().publisher::<Zoo>("zoo").unwrap().publish(zoo());
}

fn expect_samples(file: &[u8]) {
    let lab = Lab::new();
    fs::write(lab.path("r.mcap"), file).unwrap();
    let mut orders = lab.meet().consumer::<Order>("lab/orders").unwrap();
    let mut scan = lab.meet().subscriber::<[f32]>("scan").unwrap();
    let mut all = lab.meet().subscriber::<Zoo>("zoo").unwrap();
    let mut camera = lab.meet().subscriber::<Frame<i16, u8>>("camera").unwrap();
    assert_eq!(
        lab.json("play r.mcap")[1],
        json!({"name": "lab/orders", "messages": 3, "unread": 0})
    );
    assert_eq!(drained(&mut orders), [numbered(0), numbered(1), order()]);
    let bits = |floats: &[f32]| Vec::from_iter(floats.iter().map(|float| float.to_bits()));
    assert_eq!(bits(scan.get_latest().unwrap()), bits(&SCAN));
    assert_eq!(all.get_latest(), Some(&zoo()));
    let frame = camera.get_latest().unwrap();
    assert_eq!((frame.header, &frame.data), (-300, &[1, 2, 255][..]));
}

fn drained<T: Send>(consumer: &mut Consumer<T>) -> Vec<T> {
    std::iter::from_fn(|| consumer.try_pop()).collect()
}

fn with_samples() -> Lab {
    let lab = Lab::new();
    fs::write(lab.path("r.mcap"), FORMAT_1).unwrap();
    lab
}

pub fn listed(lab: &Lab, key: &str) -> u64 {
    let (_, out, _) = lab.run("play r.mcap --list --json");
    serde_json::from_str(&out).map_or(0, |list: Value| list["names"][0][key].as_u64().unwrap_or(0))
}

#[test]
fn typed_readers_get_the_recorded_values() {
    for options in ["", " -c lz4", " -c zstd"] {
        let lab = Lab::new();
        let run = record(&lab, &format!("r.mcap lab/orders scan camera zoo{options}"));
        send_samples(&lab);
        assert_eq!(
            counts(run)[1],
            json!({"name": "lab/orders", "messages": 3, "missed": 0})
        );
        expect_samples(&fs::read(lab.path("r.mcap")).unwrap());
    }
}

#[test]
fn format_1_still_plays_and_a_later_one_is_named() {
    expect_samples(FORMAT_1);
    let lab = with_samples();
    let key = b"roplat.format\x01\0\0\0";
    let mut later = FORMAT_1.to_vec();
    let place = later.windows(key.len()).rposition(|bytes| bytes == key);
    later[place.unwrap() + key.len()] = b'3';
    fs::write(lab.path("r.mcap"), later).unwrap();
    lab.refuses(
        "play r.mcap",
        "recording format 3, and this program reads formats up to 2",
    );
}

#[test]
fn channels_are_found_as_they_appear_and_what_came_before_is_counted() {
    let lab = Lab::new();
    let open = |name| lab.meet().publisher::<u64>(name).unwrap();
    let _unwanted = ["lab/noise", "other"].map(open);
    let run = record(&lab, "r.mcap lab/* -x *noise");
    run.freeze();
    let mut late = open("lab/late");
    (1..=5).for_each(|number| late.publish(number));
    run.signal(Signal::CONT);
    eventually(|| listed(&lab, "messages") > 0);
    let counts = counts(run);
    let [late] = &counts.as_array().unwrap()[..] else {
        panic!("{counts}");
    };
    assert_eq!(
        late["messages"].as_u64().unwrap() + late["missed"].as_u64().unwrap(),
        5
    );
}

#[test]
fn a_hiccup_costs_nothing_and_a_long_stall_is_counted_in_the_file() {
    for (sent, is_lossy) in [(5_000, false), (50_000, true)] {
        let lab = Lab::new();
        let mut ticks = lab.meet().publisher::<u64>("ticks").unwrap();
        let run = record(&lab, "r.mcap");
        run.freeze();
        (0..sent).for_each(|number| ticks.publish(number));
        run.signal(Signal::CONT);
        let missed = counts(run)[0]["missed"].as_u64().unwrap();
        assert_eq!(missed > 0, is_lossy);
        assert_eq!(
            (listed(&lab, "missed"), listed(&lab, "messages")),
            (missed, sent - missed)
        );
        drop(ticks);
        let told = format!("the recorder missed {missed} messages of 'ticks'");
        assert_eq!(
            lab.run("play r.mcap --rate inf").2.contains(&told),
            is_lossy
        );
    }
}

#[test]
fn a_stalled_disk_costs_counted_messages_and_no_memory() {
    let lab = Lab::new();
    assert!(
        Command::new("mkfifo")
            .arg(lab.path("disk"))
            .status()
            .unwrap()
            .success()
    );
    let mut frames = lab.meet().publisher::<[u8]>("frames").unwrap();
    let mut run = lab.start("record --json --force -o disk --buffer 1");
    let mut disk = fs::File::open(lab.path("disk")).unwrap();
    run.await_note("recording to");
    (0..100).for_each(|_| frames.publish(&[7; 100_000][..]).unwrap());
    run.await_note("missed");
    run.signal(Signal::INT);
    let mut file = Vec::new();
    disk.read_to_end(&mut file).unwrap();
    assert_eq!(run.finish().0, 0);
    fs::write(lab.path("r.mcap"), file).unwrap();
    assert_eq!(listed(&lab, "messages") + listed(&lab, "missed"), 100);
}

/// Plays `ticks`, which must be numbers from 0 on, and says how many there were.
fn expect_a_prefix(lab: &Lab) -> u64 {
    let mut ticks = lab.meet().history(65_536).observer::<u64>("ticks").unwrap();
    let (status, _, notes) = lab.run("play r.mcap ticks --rate inf");
    assert!(status == 0 && notes.contains("cut short"), "{notes}");
    let played: Vec<u64> = std::iter::from_fn(|| ticks.try_pop()).collect();
    assert!(played.iter().copied().eq(0..played.len() as u64));
    played.len() as u64
}

#[test]
fn a_recording_that_was_killed_plays_to_its_end() {
    let lab = Lab::new();
    let run = record(&lab, "r.mcap ticks");
    let mut ticks = lab.meet().publisher::<u64>("ticks").unwrap();
    (0..100).for_each(|number| ticks.publish(number));
    eventually(|| listed(&lab, "messages") == 100);
    drop((run, ticks));
    assert_eq!(expect_a_prefix(&lab), 100);

    // A loss of power can also leave rubbish at the end.
    let mut file = fs::read(lab.path("r.mcap")).unwrap();
    file.extend([6, 40].iter().chain(&[0; 4096]));
    fs::write(lab.path("r.mcap"), file).unwrap();
    assert_eq!(expect_a_prefix(&lab), 100);
}

#[test]
fn a_full_disk_ends_the_recording_and_leaves_it_playable() {
    let lab = Lab::new();
    let script = r#"mkdir disk && mount -t tmpfs -o size=64k tmpfs disk || exit
        "$0" record -o disk/r.mcap ticks; status=$?; cp disk/r.mcap .; exit $status"#;
    let arguments = ["--map-root-user", "--mount", "sh", "-c", script, ROPLAT];
    let mut run = lab.spawn(Command::new("unshare").args(arguments));
    run.await_note("recording to");
    let (mut ticks, mut numbers) = (lab.meet().publisher::<u64>("ticks").unwrap(), 0..8000);
    eventually(|| {
        numbers.next().inspect(|number| ticks.publish(number));
        run.child.try_wait().unwrap().is_some()
    });
    let (status, _, notes) = run.finish();
    assert!(status == 1 && notes.contains("No space left"), "{notes}");
    drop(ticks);
    assert!(expect_a_prefix(&lab) > 0);
}

#[test]
fn no_cut_or_damage_crashes_the_player() {
    let (lab, mut random) = (Lab::new(), fastrand::Rng::with_seed(1));
    for round in 0..60 {
        let (mut file, place) = (FORMAT_1.to_vec(), random.usize(..FORMAT_1.len()));
        match round % 2 {
            0 => file.truncate(place),
            _ => file[place] ^= 1 << random.u8(..8),
        }
        fs::write(lab.path("r.mcap"), file).unwrap();
        let (status, _, notes) = lab.run("play r.mcap --rate inf");
        assert!(
            status == 0 || status == 1 && notes.contains("error: "),
            "{place}: {notes}"
        );
    }
}

#[test]
fn a_restart_with_another_type_is_recorded_and_played() {
    let lab = Lab::new();
    let run = record(&lab, "r.mcap value");
    lab.meet().publisher::<u8>("value").unwrap().publish(7);
    eventually(|| listed(&lab, "messages") == 1);
    let mut second = lab.meet().publisher::<f64>("value").unwrap();
    lab.await_observer("value", &run);
    second.publish(0.5);
    assert_eq!(counts(run)[0]["messages"], 2);
    drop(second);
    let list = words(&lab.run("play r.mcap --list").1);
    assert_eq!(list[1..3], ["value u8 1 0", "value f64 1 0"]);
    assert_eq!(lab.json("play r.mcap --rate inf")[0]["messages"], 2);
}

#[test]
fn writers_that_come_and_go_are_recorded_whole() {
    let lab = Lab::new();
    let _subscriber = lab.meet().subscriber::<[u64; 3]>("ticks").unwrap();
    let run = record(&lab, "r.mcap ticks");
    for round in 1..=5 {
        let mut ticks = lab.meet().publisher::<[u64; 3]>("ticks").unwrap();
        (0..3000).for_each(|number| ticks.publish([number; 3]));
        drop(ticks);
        eventually(|| listed(&lab, "messages") + listed(&lab, "missed") >= round * 3000);
    }
    assert_eq!(
        counts(run)[0],
        json!({"name": "ticks", "messages": 15_000, "missed": 0})
    );
}

#[test]
fn play_keeps_the_pace_at_any_rate() {
    let lab = Lab::new();
    let run = record(&lab, "r.mcap ticks");
    let mut ticks = lab.meet().publisher::<u64>("ticks").unwrap();
    for count in 1..=2 {
        ticks.publish(count);
        eventually(|| listed(&lab, "messages") == count);
    }
    drop((counts(run), ticks));
    let seconds = lab.json("play r.mcap --list")["seconds"].as_f64().unwrap();
    let began = Instant::now();
    lab.json(&format!("play r.mcap --rate {}", seconds / 0.5));
    assert!(began.elapsed() >= Duration::from_millis(500));
}

#[test]
fn play_loops_remaps_and_waits_for_a_slow_consumer() {
    let lab = with_samples();
    let mut run = lab.start("play r.mcap lab/* -m lab/orders=sim/orders --loop --wait -r inf");
    run.await_note("waiting for a reader of 'sim/orders'");
    let mut orders = lab.meet().consumer::<Order>("sim/orders").unwrap();
    for id in [0, 1, u64::MAX].repeat(3) {
        assert_eq!(orders.pop(PATIENCE).unwrap().id, id);
    }
    assert_eq!(lab.meet().list().unwrap().len(), 1);
    assert_eq!(run.interrupt().0, 0);
}

#[test]
fn a_full_ring_holds_the_player_back_and_loses_nothing() {
    let lab = Lab::new();
    let run = record(&lab, "r.mcap ticks");
    let first = lab.meet().consumer::<u64>("ticks").unwrap();
    let mut ticks = lab.meet().capacity(4000).producer::<u64>("ticks").unwrap();
    assert_eq!(ticks.try_push_batch(&Vec::from_iter(0..4000)), 4000);
    drop((counts(run), ticks, first));

    let mut ticks = lab.meet().consumer::<u64>("ticks").unwrap();
    let run = lab.start("play r.mcap --rate inf");
    eventually(|| lab.meet().info("ticks").unwrap().unwrap().backlog == Some(1024));
    assert!((0..4000).all(|number| ticks.pop(PATIENCE).unwrap() == number));
    assert_eq!(run.finish().0, 0);
}

#[test]
fn a_ring_without_a_consumer_is_reported_or_drained() {
    let lab = with_samples();
    assert_eq!(lab.json("play r.mcap lab/orders")[0]["unread"], 3);
    let mut observer = lab.meet().observer::<Order>("lab/orders").unwrap();
    assert_eq!(lab.json("play r.mcap lab/orders --drain")[0]["messages"], 3);
    assert_eq!(observer.try_pop(), Some(numbered(0)));
}

#[test]
fn play_sends_nothing_to_a_running_robot_unless_told() {
    let lab = with_samples();
    let _robot: Publisher<u8> = lab.meet().publisher("scan").unwrap();
    let mut orders = lab.meet().consumer::<Order>("lab/orders").unwrap();
    lab.refuses("play r.mcap", "writes 'scan', so a robot is running");
    lab.refuses("play r.mcap -x scan -m camera=scan", "writes 'scan'");
    assert_eq!(drained(&mut orders), []);
    for option in ["--live", "--exclude scan"] {
        assert_eq!(
            lab.json(&format!("play r.mcap {option}"))
                .as_array()
                .unwrap()
                .len(),
            3
        );
        assert_eq!(drained(&mut orders).len(), 3);
    }
}

#[test]
fn mistakes_are_refused_and_no_file_is_lost() {
    let lab = with_samples();
    fs::write(lab.path("notes.txt"), "some text that is long enough").unwrap();
    let _other = lab.meet().subscriber::<[f64]>("scan").unwrap();
    for (line, reason) in [
        ("record -o r.mcap", "r.mcap exists; --force overwrites it"),
        ("record -o r.mcap --force /scan", "did you mean 'scan'?"),
        ("record -o no/r.mcap", "cannot create no/r.mcap"),
        ("play absent.mcap", "cannot play absent.mcap: No such file"),
        ("play notes.txt", "it is no MCAP file"),
        (
            "play r.mcap -x lab/order",
            "has no 'lab/order'; did you mean 'lab/orders'?",
        ),
        ("play r.mcap -m sacn=b", "did you mean 'scan'?"),
        ("play r.mcap -m scan=camera", "would play to 'camera'"),
        ("play r.mcap -m scan=../up", "is no channel name"),
        ("play r.mcap -x *", "nothing to play"),
        ("play r.mcap", "schema mismatch on channel 'scan'"),
    ] {
        lab.refuses(line, reason);
    }
    assert_eq!(lab.run("play r.mcap --rate nan").0, 2);
    assert_eq!(fs::read(lab.path("r.mcap")).unwrap(), FORMAT_1);
    lab.json("record -o r.mcap --force --duration 0.01");
    assert_eq!(lab.json("play r.mcap --list")["names"], json!([]));
}

#[test]
fn the_manual_s_examples_run() {
    let lab = Lab::new();
    let mut orders = lab.meet().publisher::<Order>("lab/orders").unwrap();
    orders.publish(order());
    let manual = include_str!("../../../../docs/recordings.md").lines();
    let examples = manual.filter_map(|line| line.strip_prefix("$ roplat "));
    let outputs = Vec::from_iter(examples.map(|example| lab.run(&example.replace('\'', "")).1));
    let rows = outputs.iter().map(|out| words(out).remove(1));
    assert!(rows.eq(["lab/orders 1 0", "lab/orders Order 1 0", "sim/orders 1 0"]));
}
