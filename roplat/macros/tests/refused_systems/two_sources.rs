#[roplat::system]
async fn robot() {
    let (left, right, controller) = (|| 1_f64, || 2_f64, |x: f64| -x);
    timer_1khz >> {
        left;
        right;
    };
    timer_100hz >> {
        controller;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
