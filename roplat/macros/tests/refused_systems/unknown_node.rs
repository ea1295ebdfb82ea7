#[roplat::system]
async fn robot() {
    let (sensor, motor, logger) = (|| 1.0_f64, |_: f64| (), |_: f64| ());
    timer_1khz >> {
        sensr >> motor;
        sensor;
    };
    timer_100hz >> {
        logger;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
