#[roplat::system]
async fn robot() {
    let (sensor, motor) = (|| 1_f64, |_: f64| ());
    timer_1khz >> {
        sensor? >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
