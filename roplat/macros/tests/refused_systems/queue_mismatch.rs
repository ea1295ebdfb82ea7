#[roplat::system]
async fn robot() {
    let (sensor, logger) = (|| 1_f64, |_: String| ());
    timer_1khz >> {
        sensor;
    };
    timer_10hz >> {
        queue(sensor, 256) >> logger;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
