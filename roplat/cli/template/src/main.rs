//! The sensor: publishes an angle at 1 kHz.

mod messages;

use messages::Reading;
use roplat::Node;

#[derive(Default)]
struct Encoder {
    ticks: u64,
}

impl Node for Encoder {
    type Input = ();
    type Output = Reading;

    async fn process(&mut self, (): ()) -> Reading {
        self.ticks += 1;
        let seconds = self.ticks as f64 / 1000.0;
        Reading {
            angle: seconds.sin(),
        }
    }
}

#[roplat::system]
async fn sensor() {
    let mut encoder = Encoder::default();
    timer_1khz >> {
        encoder >> tap("@NAME@/readings");
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(sensor())
}
