//! The command at full size. `make soak` runs these, on a release build.

use std::fs;
use std::process::Command;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use roplat::comm::Frame;
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::lab::{Lab, ROPLAT};

const SECONDS: u64 = 60;

fn in_shared_memory() -> Lab {
    Lab(tempfile::tempdir_in("/dev/shm").unwrap())
}

fn at_rate(hz: u64, mut tick: impl FnMut(u64)) {
    let began = Instant::now();
    for number in 0..SECONDS * hz {
        sleep(Duration::from_nanos(number * 1_000_000_000 / hz).saturating_sub(began.elapsed()));
        tick(number);
    }
}

#[test]
#[ignore = "takes a minute and 11 GB of disk"]
fn a_minute_of_1080p_beside_two_kilohertz_misses_nothing() {
    let (lab, disk) = (
        in_shared_memory(),
        tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
    );
    let file = disk.path().join("r.mcap");
    let mut consumer = lab.meet().consumer::<[u64; 4]>("ring").unwrap();
    let mut ring = lab.meet().producer::<[u64; 4]>("ring").unwrap();
    let mut latest = lab.meet().publisher::<[u64; 4]>("latest").unwrap();
    let mut camera = lab.meet().publisher::<Frame<u64, u8>>("camera").unwrap();
    let mut run = lab.spawn(
        Command::new(ROPLAT)
            .args(["record", "--json", "-o"])
            .arg(&file),
    );
    run.await_note("recording to");

    let mut pixels = vec![0; 1920 * 1080 * 3];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let mut memory = Vec::new();
    scope(|threads| {
        threads.spawn(|| at_rate(30, |number| camera.publish((number, &pixels[..])).unwrap()));
        threads.spawn(|| {
            at_rate(1000, |number| {
                latest.publish([number; 4]);
                assert!(ring.try_push([number; 4]).is_ok() && consumer.try_pop().is_some());
            })
        });
        at_rate(1, |_| {
            let status = fs::read_to_string(format!("/proc/{}/status", run.child.id())).unwrap();
            let mut words = status
                .split_whitespace()
                .skip_while(|word| *word != "RssAnon:");
            memory.push(words.nth(1).unwrap().parse::<u64>().unwrap() >> 10);
        });
    });
    let counts: Value = serde_json::from_str(&run.interrupt().1).unwrap();
    println!("{counts}\nthe recorder's own memory in each second, in MiB: {memory:?}");
    let all = |name, hz| json!({"name": name, "messages": SECONDS * hz, "missed": 0});
    assert_eq!(
        counts,
        json!([all("camera", 30), all("latest", 1000), all("ring", 1000)])
    );
    // A disk that stalls fills the buffer for a moment, so the low points are compared.
    let least = |seconds: &[u64]| *seconds.iter().min().unwrap();
    assert!(least(&memory[45..]) <= least(&memory[5..20]) + 32);
    assert!(fs::metadata(file).unwrap().len() > SECONDS * 30 * pixels.len() as u64);
}

#[test]
#[ignore = "measures time"]
fn list_answers_for_a_thousand_channels() {
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    setrlimit(Resource::Nofile, files).unwrap();
    let lab = in_shared_memory();
    let open = |number| {
        lab.meet()
            .publisher::<crate::lab::Order>(&format!("lab/{number}"))
    };
    let _channels: Vec<_> = (0..1000).map(|number| open(number).unwrap()).collect();
    let mut times = [(); 11].map(|()| {
        let began = Instant::now();
        assert_eq!(lab.run("list").1.lines().count(), 1001);
        began.elapsed()
    });
    times.sort();
    println!(
        "list takes {:?} for 1,000 channels, in the median",
        times[5]
    );
}
