#[roplat::system]
async fn robot() {
    let (sensor, motor) = (|| 1_f64, |_: f64| ());
    timer_100hz >> {
        latest(sensor) >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
