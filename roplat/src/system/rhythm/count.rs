//! [`Count`]: a number of ticks, back to back.

use std::time::Duration;

use super::{Beat, Rhythm};
use crate::system::{Clock, NodeResult};

/// Ticks that together take less than this are measured as one stretch.
const STRETCH: Duration = Duration::from_micros(200);

/// What `count(n)` makes: `n` ticks, as fast as they run.
#[derive(Clone, Debug)]
pub struct Count {
    /// The ticks that no stretch has claimed yet.
    unclaimed: u64,
    stretch_length: u64,
    stretch_left: u64,
    stretch_began: Option<Duration>,
}

impl Count {
    /// A rhythm that ends after `ticks` ticks.
    pub fn new(ticks: u64) -> Self {
        Self {
            unclaimed: ticks,
            stretch_length: 1,
            stretch_left: 0,
            stretch_began: None,
        }
    }
}

impl Rhythm for Count {
    type Output = ();

    async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat>> {
        let now = clock.now();
        if let Some(began) = self
            .stretch_began
            .replace(now)
            .filter(|_| !clock.is_simulated())
        {
            let length = self.stretch_length;
            self.stretch_length = if now - began < STRETCH {
                length.saturating_mul(2)
            } else {
                length.div_ceil(2)
            };
        }
        self.stretch_left = self.stretch_length.min(self.unclaimed);
        self.unclaimed -= self.stretch_left;
        Ok(self.again().map(Beat::now))
    }

    #[inline]
    fn again(&mut self) -> Option<()> {
        self.stretch_left = self.stretch_left.checked_sub(1)?;
        Some(())
    }
}
