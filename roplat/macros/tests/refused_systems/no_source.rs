#[roplat::system]
async fn robot() {
    let (sensor, controller) = (|| 1_u8, |x: f64| -x);
    timer_1khz >> {
        sensor;
    };
    timer_100hz >> {
        controller;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
