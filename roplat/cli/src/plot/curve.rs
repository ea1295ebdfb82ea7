//! The recent values of one number, in bounded memory at any rate.

use std::collections::VecDeque;

/// The window is cut into this many spans, which is more than a terminal has dots.
const SPANS: f64 = 800.0;
/// Larger values would overflow when the chart scales them.
const LARGEST: f64 = 1e300;

pub(super) struct Curve {
    window: f64,
    /// Each keeps its extremes, so that no spike is lost.
    spans: VecDeque<Span>,
    last: Option<f64>,
}

struct Span {
    time: f64,
    /// The least and the greatest value, in the order in which they came.
    extremes: [f64; 2],
}

impl Curve {
    /// All times are in seconds.
    pub(super) fn new(window: f64) -> Self {
        Self {
            window,
            spans: VecDeque::new(),
            last: None,
        }
    }

    pub(super) fn add(&mut self, time: f64, value: f64) {
        self.last = Some(value);
        if !(-LARGEST..=LARGEST).contains(&value) {
            return;
        }
        match self.spans.back_mut() {
            Some(span) if time - span.time < self.window / SPANS => {
                let [first, second] = span.extremes;
                let (low, high) = (first.min(second), first.max(second));
                if value < low {
                    span.extremes = [high, value];
                } else if value > high {
                    span.extremes = [low, value];
                }
            }
            _ => {
                let old = self
                    .spans
                    .partition_point(|span| span.time < time - self.window);
                self.spans.drain(..old);
                let extremes = [value; 2];
                self.spans.push_back(Span { time, extremes });
            }
        }
    }

    pub(super) fn last(&self) -> Option<f64> {
        self.last
    }

    /// The points within the window, with times before `now` as negative numbers.
    pub(super) fn points(&self, now: f64) -> Vec<(f64, f64)> {
        let recent = self.spans.iter().filter(|it| it.time >= now - self.window);
        (recent.flat_map(|span| span.extremes.map(|value| (span.time - now, value)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_curve_stays_small_and_keeps_its_spike() {
        let mut curve = Curve::new(1.0);
        for tick in 0..300_000 {
            let value = match tick {
                100_000 => 9.0,
                250_001 => 5.0,
                250_002 => f64::NAN,
                _ => 0.0,
            };
            curve.add(f64::from(tick) / 100_000.0, value);
        }
        assert!(curve.spans.len() <= SPANS as usize + 1);
        let values = curve.points(3.0).into_iter().map(|(_, value)| value);
        assert!(values.filter(|value| *value != 0.0).eq([5.0]));
    }
}
