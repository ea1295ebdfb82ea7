//! Another host's monotonic clock in terms of ours, for the age of its messages.
//!
//! A question that leaves at our time `q` and is answered with their time `t` shows that their `t`
//! was no earlier than our `q`. So `q - t` is a lower bound of the offset, however long either way
//! took, and an age that rests on it is never too small.

use crate::sys::clock::drift;

const SECOND: u64 = 1_000_000_000;
/// An offset older than this is not used, since the clocks drift.
const TRUSTED_FOR: u64 = 10 * SECOND;

#[derive(Default)]
pub struct SenderClock {
    /// The bound, and our time when it was found.
    offset: Option<(i128, u64)>,
    /// When the last question left, and whether it is still open.
    asked: u64,
    is_asking: bool,
}

impl SenderClock {
    /// The earliest that the sender's time can have been on our clock.
    pub fn earliest(&self, theirs: u64, now: u64) -> Option<u64> {
        Some((i128::from(theirs) + self.offset(now)?).clamp(0, now.into()) as u64)
    }

    fn offset(&self, now: u64) -> Option<i128> {
        let (offset, found) = self.offset?;
        let age = now.saturating_sub(found);
        (age < TRUSTED_FOR).then(|| offset - drift(age))
    }

    /// Whether to ask now. A message that seems too old is a reason to, since the bound may be poor.
    pub fn should_ask(&mut self, now: u64, has_doubt: bool) -> bool {
        let pause = if has_doubt { SECOND / 20 } else { SECOND };
        let asks = !self.is_asking
            && (self.offset(now).is_none() || now.saturating_sub(self.asked) > pause);
        if asks {
            (self.asked, self.is_asking) = (now, true);
        }
        asks
    }

    /// Takes the answer to the open question, and then `None` for its end.
    pub fn hear(&mut self, theirs: Option<u64>, now: u64) {
        let Some(theirs) = theirs else {
            self.is_asking = false;
            return;
        };
        let drift = drift(now.saturating_sub(self.asked));
        let found = i128::from(self.asked) - i128::from(theirs) - drift;
        self.offset = Some((
            self.offset(now).map_or(found, |known| known.max(found)),
            now,
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_is_never_too_small_whatever_the_offset_and_the_delays() {
        const MS: u64 = SECOND / 1000;
        let start = 9_000 * SECOND;
        for their_start in [0, start, 1 << 62] {
            let theirs = |ours: u64| ours - start + their_start;
            let (mut clock, mut now) = (SenderClock::default(), start);
            assert_eq!(clock.earliest(theirs(now), now), None);
            for (there, back, error) in [
                (3000 * MS, MS, 3001 * MS),
                (2 * MS, 4000 * MS, 3 * MS),
                (500 * MS, MS, 4 * MS),
            ] {
                assert!(clock.should_ask(now, true) && !clock.should_ask(now, true));
                let answer = theirs(now + there);
                now += there + back;
                clock.hear(Some(answer), now);
                clock.hear(None, now);
                let published = now - MS;
                let earliest = clock.earliest(theirs(published), now).unwrap();
                assert!(earliest <= published && published - earliest <= error);
            }
            assert_eq!(clock.earliest(theirs(now), now + TRUSTED_FOR), None);
        }
    }
}
