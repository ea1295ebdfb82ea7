struct Sensor(std::rc::Rc<f64>);

impl roplat::Node for Sensor {
    type Input = ();
    type Output = f64;

    async fn process(&mut self, (): ()) -> f64 {
        *self.0
    }
}

#[roplat::system]
async fn robot() {
    let sensor = Sensor(1.0.into());
    timer_100hz >> {
        sensor;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
