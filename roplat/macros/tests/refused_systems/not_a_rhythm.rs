#[roplat::system]
async fn robot() {
    let (period, sensor) = (std::time::Duration::from_millis(1), || 1_f64);
    period >> {
        sensor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
