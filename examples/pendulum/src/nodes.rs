//! The pendulum, and the nodes that keep it upright.

use std::fmt::Write;

use roplat::{Batch, Node, roplat_msg, tick};

/// Gravity over the pendulum's length, in 1/s².
const GRAVITY_PER_LENGTH: f64 = 9.81 / 0.5;
/// The angle of one step of a 14-bit encoder, in radians.
const ENCODER_STEP: f64 = std::f64::consts::TAU / 16_384.0;

/// The angle from upright, as the encoder reads it.
pub struct Reading(f64);

/// What the estimator believes.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct State {
    /// Seconds since the start.
    pub time: f64,
    /// Radians from upright.
    pub angle: f64,
    /// Radians a second.
    pub rate: f64,
}

/// The motor's torque over the pendulum's inertia, in rad/s².
#[derive(Clone, Copy)]
pub struct Torque(f64);

/// The simulated hardware. Without a fresh command its motor is off.
pub struct Pendulum {
    pub angle: f64,
    pub rate: f64,
}

impl Node for Pendulum {
    type Input = Option<Torque>;
    type Output = Reading;

    async fn process(&mut self, command: Option<Torque>) -> Reading {
        let (Torque(torque), dt) = (command.unwrap_or(Torque(0.0)), tick().dt.as_secs_f64());
        self.rate += (GRAVITY_PER_LENGTH * self.angle.sin() + torque) * dt;
        self.angle += self.rate * dt;
        Reading((self.angle / ENCODER_STEP).round() * ENCODER_STEP)
    }
}

/// An alpha-beta filter: it finds the rate, which the encoder does not measure.
#[derive(Default)]
pub struct Estimator(State);

impl Node for Estimator {
    type Input = Reading;
    type Output = State;

    async fn process(&mut self, Reading(measured): Reading) -> State {
        let (state, tick) = (&mut self.0, tick());
        let dt = tick.dt.as_secs_f64();
        state.time = tick.time.as_secs_f64();
        if tick.number == 0 {
            state.angle = measured;
        } else {
            let surprise = measured - (state.angle + state.rate * dt);
            state.angle += state.rate * dt + 0.3 * surprise;
            state.rate += 0.03 * surprise / dt;
        }
        *state
    }
}

/// A proportional-derivative controller with a limited motor.
pub struct Controller {
    pub stiffness: f64,
    pub damping: f64,
    pub limit: f64,
}

impl Node for Controller {
    type Input = State;
    type Output = Torque;

    async fn process(&mut self, state: State) -> Torque {
        Torque(
            (-self.stiffness * state.angle - self.damping * state.rate)
                .clamp(-self.limit, self.limit),
        )
    }
}

/// Keeps every state as a line of CSV.
#[derive(Default)]
pub struct Logger {
    pub csv: String,
}

impl Node for Logger {
    type Input = Batch<State>;
    type Output = std::fmt::Result;

    async fn process(&mut self, states: Batch<State>) -> std::fmt::Result {
        states.iter().try_for_each(|state| {
            writeln!(
                self.csv,
                "{:.3},{:.9},{:.9}",
                state.time, state.angle, state.rate
            )
        })
    }
}
