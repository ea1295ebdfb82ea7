struct Frame;

#[roplat::system]
async fn robot() {
    let (camera, detector) = (|| Frame, |_: Frame| ());
    timer_30hz >> {
        camera;
    };
    timer_10hz >> {
        detector;
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
