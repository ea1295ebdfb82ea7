#[roplat::system]
async fn robot() {
    let sensor = || 1.0;
    timer_0hz >> {
        sensor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
