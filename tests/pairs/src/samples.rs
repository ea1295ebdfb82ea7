//! The value that each number stands for.

use crate::messages::{Motion, Sample};

pub fn sample(number: u32) -> Sample {
    let (odd, real) = (number % 2 == 1, f64::from(number));
    let mut sample = Sample {
        odd,
        number,
        corners: [[real, 0.5], [-real, real / 4.0]],
        name: format!("né {number}").parse().expect("a short name"),
        countdown: Default::default(),
        motion: match odd {
            true => Motion::Turn {
                radians: number as f32 / 8.0,
            },
            false => Motion::Stop,
        },
    };
    for index in 0..number % 5 {
        sample.countdown.push(-(index as i16)).expect("room");
    }
    sample
}

pub fn checked(received: &Sample) -> u32 {
    assert_eq!(*received, sample(received.number));
    received.number
}
