#[roplat::system]
async fn robot() {
    let (sensor, controller) = (|| 1.0, |x: f64| -x);
    timer_1khz >> {
        sensor;
    };
    timer_100hz >> {
        sensor >> controller;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
