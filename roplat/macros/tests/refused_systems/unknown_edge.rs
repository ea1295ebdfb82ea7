#[roplat::system]
async fn robot() {
    let motor = |_: f64| ();
    timer_100hz >> {
        latest(sensr) >> motor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
