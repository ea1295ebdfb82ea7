#[roplat::system]
async fn robot() {
    let (plant, controller) = (|x: f64| x, |x: f64| -x);
    timer_1khz >> {
        plant >> controller;
        controller >> plant;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
