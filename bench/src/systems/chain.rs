//! Eight small nodes, joined by `>>` and by hand.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use roplat::{Node, NodeResult};

const TICKS_PER_SAMPLE: u64 = 10_000;
const SAMPLES: u64 = 200;
const TICKS: u64 = TICKS_PER_SAMPLE * SAMPLES + 1;

type Joints = [f64; 4];

/// The source. It also notes the time, and prints the samples at the end.
struct Sensor {
    ticks: u64,
    times: Vec<Instant>,
}

impl Sensor {
    fn new() -> Self {
        Self {
            ticks: 0,
            times: Vec::with_capacity(SAMPLES as usize + 1),
        }
    }
}

impl Node for Sensor {
    type Input = ();
    type Output = Joints;

    async fn process(&mut self, (): ()) -> Joints {
        if self.ticks.is_multiple_of(TICKS_PER_SAMPLE) {
            self.times.push(Instant::now());
        }
        self.ticks += 1;
        black_box([self.ticks as f64; 4])
    }

    async fn on_shutdown(&mut self) -> NodeResult {
        for pair in self.times.windows(2) {
            println!(
                "{}",
                (pair[1] - pair[0]).as_nanos() as f64 / TICKS_PER_SAMPLE as f64
            );
        }
        Ok(())
    }
}

#[derive(Default)]
struct LowPass(Joints);

impl Node for LowPass {
    type Input = Joints;
    type Output = Joints;

    async fn process(&mut self, input: Joints) -> Joints {
        self.0 = std::array::from_fn(|joint| 0.9 * self.0[joint] + 0.1 * input[joint]);
        self.0
    }
}

struct Motor;

impl Node for Motor {
    type Input = Joints;
    type Output = ();

    async fn process(&mut self, command: Joints) {
        black_box(command);
    }
}

pub fn in_a_system() {
    #[roplat::system]
    async fn system() {
        let sensor = Sensor::new();
        let [a, b, c, d, e, f]: [LowPass; 6] = Default::default();
        count(TICKS) >> {
            sensor >> a >> b >> c >> d >> e >> f >> Motor;
        };
    }

    roplat::block_on(system()).expect("a run");
}

/// Each future is polled once where it is made, which is faster than awaiting it in an `async` block.
pub fn by_hand() {
    #[inline(always)]
    fn now<T>(future: impl Future<Output = T>) -> T {
        match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => output,
            Poll::Pending => unreachable!("these nodes never wait"),
        }
    }

    let mut sensor = Sensor::new();
    let [mut a, mut b, mut c, mut d, mut e, mut f]: [LowPass; 6] = Default::default();
    for _ in 0..TICKS {
        let value = now(a.process(now(sensor.process(()))));
        let value = now(c.process(now(b.process(value))));
        let value = now(e.process(now(d.process(value))));
        now(Motor.process(now(f.process(value))));
    }
    now(sensor.on_shutdown()).expect("samples");
}
