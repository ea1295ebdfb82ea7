//! Balances a pendulum: physics and estimator at 1 kHz, the controller at 100 Hz, a logger at 10 Hz.
//!
//! It runs three seconds on the simulated clock, or on the real one with `--real-time`.

mod nodes;

use std::error::Error;
use std::time::Duration;

use nodes::{Controller, Estimator, Logger, Pendulum};

const RUN_TIME: Duration = Duration::from_secs(3);

#[roplat::system]
async fn balance(initial_angle: f64) -> roplat::Result<(Pendulum, Logger)> {
    let pendulum = Pendulum {
        angle: initial_angle,
        rate: 0.0,
    };
    let controller = Controller {
        stiffness: 80.0,
        damping: 14.0,
        limit: 25.0,
    };
    let (estimator, logger) = (Estimator::default(), Logger::default());

    timer_1khz >> {
        latest(controller).max_age(Duration::from_millis(50))
            >> pendulum
            >> estimator
            >> tap("pendulum/state");
    };
    // The controller takes a `State` and the logger a `Batch<State>`, so one gets a triple buffer
    // from the chain above, and the other a ring.
    timer_100hz >> {
        controller;
    };
    timer_10hz >> {
        logger?;
    };

    Ok((pendulum, logger))
}

fn has_settled(pendulum: &Pendulum) -> bool {
    pendulum.angle.abs() < 0.005 && pendulum.rate.abs() < 0.05
}

fn main() -> Result<(), Box<dyn Error>> {
    let system = match std::env::args().nth(1).as_deref() {
        None => balance(0.5).simulated(),
        Some("--real-time") => balance(0.5),
        Some(_) => return Err("the only option is --real-time".into()),
    };
    println!("{}", system.mermaid());
    let monitor = system.monitor();
    let (pendulum, logger) = roplat::block_on(system.stop_after(RUN_TIME))?;

    println!("time,angle,rate");
    logger
        .csv
        .lines()
        .step_by(250)
        .for_each(|line| println!("{line}"));
    for domain in monitor.statistics() {
        println!(
            "{}: {} ticks, {} missed",
            domain.domain, domain.ticks, domain.misses
        );
    }
    if !has_settled(&pendulum) {
        return Err(format!("the pendulum is still at {:.3} rad", pendulum.angle).into());
    }
    println!("settled at {:.4} rad", pendulum.angle);
    Ok(())
}

#[cfg(test)]
mod tests {
    use roplat::ipc::Rendezvous;

    use super::*;

    fn simulate(initial_angle: f64) -> (Pendulum, Logger) {
        let directory = tempfile::tempdir().unwrap();
        let system =
            balance(initial_angle).rendezvous(Rendezvous::in_dir(directory.path().join("run")));
        roplat::block_on(system.simulated().stop_after(RUN_TIME)).unwrap()
    }

    #[test]
    fn it_settles_from_either_side() {
        assert!(has_settled(&simulate(0.5).0));
        assert!(has_settled(&simulate(-1.0).0));
    }

    #[test]
    fn two_runs_agree_to_the_byte() {
        let (first, second) = (simulate(0.5).1.csv, simulate(0.5).1.csv);
        assert_eq!(first.lines().count(), 3000);
        assert_eq!(first, second);
    }
}
