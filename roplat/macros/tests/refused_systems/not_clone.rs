struct Frame;

#[roplat::system]
async fn robot() {
    let (camera, detector, recorder) = (|| Frame, |_: Frame| (), |_: Frame| ());
    timer_30hz >> {
        camera >> (detector, recorder);
    };
}

fn main() -> roplat::Result<()> {
    roplat::block_on(robot())
}
