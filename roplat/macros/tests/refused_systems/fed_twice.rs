#[roplat::system]
async fn robot() {
    let (left, right, motor) = (|| 1.0, || 2.0, |_: f64| ());
    timer_1khz >> {
        left >> motor;
        right >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
