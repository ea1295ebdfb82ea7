//! One trial of a C++ or Python node. It prints nanoseconds, one sample a line.

mod declared;

use std::hint::black_box;
use std::time::{Duration, Instant};

use roplat::system::Timer;
use roplat::{Node, NodeResult, block_on, tick};

use declared::{CppScale, CppTouch, Joints, PyLoop, PyScale, PyTouch, Sleeper};

const SAMPLES: u64 = 100;
const TICKS_PER_SAMPLE: u64 = 2048;

/// Runs a node in a domain, with a fresh message in each tick.
#[roplat::system]
async fn chain<N: Node<Input = Joints, Output = Joints> + Send + 'static>(
    node: N,
) -> roplat::Result<Vec<Instant>> {
    let stopwatch = Stopwatch::default();
    // Whole messages in `black_box` would stall the processor, and so hide a part of the node's cost.
    let sensor = |()| {
        *black_box(&Joints {
            a: 1.0,
            b: 2.0,
            c: 3.0,
            d: 4.0,
        })
    };
    let motor = |Joints { a, b, c, d }| _ = black_box(a + b + c + d);
    count(SAMPLES * TICKS_PER_SAMPLE + 1) >> {
        stopwatch >> sensor >> node >> motor;
    };
    Ok(stopwatch.times)
}

/// Gives a node its own last output in each tick, as the only ticket for that object.
#[roplat::system]
async fn circle<T: Send + 'static, N: Node<Input = Option<T>, Output = T> + Send + 'static>(
    node: N,
) -> roplat::Result<Vec<Instant>> {
    let stopwatch = Stopwatch::default();
    let (mut back, mut last) = roplat::comm::create_ring_buffer::<T>(1);
    count(SAMPLES * TICKS_PER_SAMPLE + 1) >> {
        stopwatch >> (|()| last.try_pop()) >> node >> |value| assert!(back.try_push(value).is_ok());
    };
    Ok(stopwatch.times)
}

/// How late each tick of a Rust domain is while a Python domain sleeps. Skipped periods count.
#[roplat::system]
async fn beside(sleeper: Sleeper) {
    let (late, mut lateness) = roplat::comm::create_ring_buffer::<Duration>(1000);
    count(1) >> { sleeper };
    Timer::hz(1000).take(1000) >> {
        (|| tick().lateness + tick().dt.saturating_sub(Duration::from_millis(1))) >> late;
    };
    while let Some(late) = lateness.try_pop() {
        println!("{}", late.as_nanos());
    }
}

#[derive(Default)]
struct Stopwatch {
    ticks: u64,
    times: Vec<Instant>,
}

impl Node for Stopwatch {
    type Input = ();
    type Output = ();

    async fn process(&mut self, (): ()) {
        if self.ticks.is_multiple_of(TICKS_PER_SAMPLE) {
            self.times.push(Instant::now());
        }
        self.ticks += 1;
    }
}

struct RustScale(f64);

impl Node for RustScale {
    type Input = Joints;
    type Output = Joints;

    async fn process(&mut self, joints: Joints) -> Joints {
        Joints {
            a: joints.a * self.0,
            ..joints
        }
    }
}

#[roplat::system]
async fn in_python_alone() {
    (|| (SAMPLES, TICKS_PER_SAMPLE)) >> PyLoop::new();
}

fn main() -> NodeResult {
    let job: Vec<String> = std::env::args().skip(1).collect();
    let times = match job.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["chain", "rust"] => block_on(chain(RustScale(0.5))),
        ["chain", "cpp"] => block_on(chain(CppScale::new())),
        ["chain", "py"] => block_on(chain(PyScale::new())),
        ["chain", "python alone"] => return Ok(block_on(in_python_alone())?),
        ["cpp", size] => block_on(circle(CppTouch::new(size.parse()?))),
        ["py", size] => block_on(circle(PyTouch::new(size.parse()?))),
        ["gil", state] => return Ok(block_on(beside(Sleeper::new(state == "held")))?),
        _ => panic!("not a job: {job:?}"),
    }?;
    for pair in times.windows(2) {
        println!(
            "{}",
            (pair[1] - pair[0]).as_nanos() as f64 / TICKS_PER_SAMPLE as f64
        );
    }
    Ok(())
}
