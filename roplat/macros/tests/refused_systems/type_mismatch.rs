struct Motor;

impl roplat::Node for Motor {
    type Input = f32;
    type Output = ();

    async fn process(&mut self, _torque: f32) {}
}

#[roplat::system]
async fn robot() {
    let sensor = || "text";
    let motor = Motor;
    timer_1khz >> {
        sensor >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
