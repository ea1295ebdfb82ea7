//! The controller: at 1 kHz it follows a fresh target, or holds still. It runs until its input ends.

mod messages;

use std::time::{Duration, Instant};
use std::{io, thread};

use messages::Target;

/// A target that is older than this says nothing of the world.
const MAX_AGE: Duration = Duration::from_millis(200);

fn main() -> roplat::Result<()> {
    let mut targets = roplat::ipc::subscriber::<Target>("camera/target")?;
    let input = thread::spawn(|| io::stdin().lines().count());
    let (start, mut ticks, mut slowest) = (Instant::now(), 0, Duration::ZERO);
    let mut following = None;
    while !input.is_finished() {
        ticks += 1;
        thread::sleep(Duration::from_millis(ticks).saturating_sub(start.elapsed()));
        let before = Instant::now();
        let target = targets.get_fresh(MAX_AGE);
        slowest = slowest.max(before.elapsed());

        if let Some(Target { image, x, y, .. }) = target {
            let drawn = (
                image.number * 7 % image.width,
                image.number * 3 % image.height,
            );
            assert_eq!((*x, *y), drawn, "the spot is not where the camera drew it");
        }
        let sources = target.map(|target| (target.image.camera, target.vision));
        if std::mem::replace(&mut following, sources) != sources {
            match sources {
                Some((camera, vision)) => println!("following camera {camera} and vision {vision}"),
                None => println!("holding still"),
            }
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    println!("{ticks} ticks in {seconds:.3} s; the slowest read took {slowest:.1?}");
    Ok(())
}
