struct Filter;

#[roplat::system]
async fn robot() {
    let (sensor, filter, motor) = (|| 1_f64, Filter, |_: f64| ());
    timer_1khz >> {
        sensor >> filter >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
