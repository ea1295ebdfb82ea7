//! When a waiting end spins, and when it sleeps.
//!
//! Waking a sleeper takes tens of microseconds, and a spinner sees a message within one. So an end
//! spins where it has reason to expect a message soon: when the last wait was short, and around the
//! next beat of messages that come steadily.

use crate::sys::{clock, cpu};

/// Every wait starts with a spin of this long.
const BRIEF_NANOS: u64 = 1_000;
/// A peer on another core answers sooner than this. A later one may need this core.
const SELFISH_NANOS: u64 = 2_000;
/// A rising that lasts this long has lost the core to a busy process. The scheduler prefers a thread
/// that only sleeps, so for so many messages the end is one.
const CROWDED_NANOS: u64 = 1_000_000;
const CROWDED_REST: u32 = 10_000;

/// What one end has learned from its waits.
#[derive(Clone, Copy)]
pub(crate) struct Vigil {
    /// After a wait this short, the next one spins for as long before it sleeps.
    pub brisk_nanos: u64,
    is_brisk: bool,
    beat: Beat,
}

impl Vigil {
    /// How soon a peer answers through shared memory, and how soon through a quick network.
    pub const NEAR_NANOS: u64 = 60_000;
    #[cfg(feature = "link")]
    pub const FAR_NANOS: u64 = 250_000;

    /// Waits for `look` to give something, for `patience` nanoseconds at most.
    ///
    /// `look(None)` only looks. `look(Some(time))` sleeps until it has something, or until then.
    #[inline]
    pub fn wait<T>(
        &mut self,
        patience: u64,
        mut look: impl FnMut(Option<u64>) -> Option<T>,
    ) -> Option<T> {
        let start = clock::now();
        let at_first = match self.is_brisk {
            // The network's own threads need the core first.
            _ if self.brisk_nanos > Self::NEAR_NANOS => 0,
            true => SELFISH_NANOS,
            false => BRIEF_NANOS,
        };
        spin(at_first.min(patience), &mut look)
            .or_else(|| self.linger(start, start.saturating_add(patience), &mut look))
    }

    #[inline(never)]
    fn linger<T>(
        &mut self,
        start: u64,
        deadline: u64,
        look: &mut impl FnMut(Option<u64>) -> Option<T>,
    ) -> Option<T> {
        let until = deadline.min(start + self.brisk_nanos);
        while self.is_brisk && clock::now() < until && cpu::give_way() {
            if let Some(found) = look(None) {
                return Some(found);
            }
        }
        let found = self.rise_early(deadline, look);
        let (found, now) = (found.or_else(|| look(Some(deadline))), clock::now());
        self.is_brisk = found.is_some() && now - start < self.brisk_nanos;
        if found.is_some() {
            self.beat.hear(now);
        }
        found
    }

    fn rise_early<T>(
        &mut self,
        deadline: u64,
        look: &mut impl FnMut(Option<u64>) -> Option<T>,
    ) -> Option<T> {
        let rising = self.beat.rising(clock::now()..deadline)?;
        let (mut found, mut spun) = (look(Some(rising)), 0);
        if found.is_none() {
            let risen = clock::now();
            found = spin(self.beat.window(), look);
            spun = clock::now() - risen;
        }
        self.beat.review(spun);
        if clock::now().saturating_sub(rising) > CROWDED_NANOS {
            self.beat.doubt = CROWDED_REST;
        }
        found
    }
}

impl Default for Vigil {
    fn default() -> Self {
        Self {
            brisk_nanos: Self::NEAR_NANOS,
            is_brisk: false,
            beat: Beat::UNKNOWN,
        }
    }
}

/// Lets a stream's writer get ahead of a reader that has just caught up after `streak` messages.
/// A reader at its heels takes each cache line from it, or on one core is woken for each message.
#[cfg(feature = "link")]
#[inline]
pub(crate) fn fall_back(streak: usize) {
    if streak >= 4 {
        cpu::spin(5_000, || false);
    }
    if streak >= 64 {
        cpu::give_way();
    }
}

/// Leaves the core to the network's threads for a few turns, unless `has_work`.
///
/// A thread that has waited its turn is not preempted by the next one that it wakes. Zenoh wakes its
/// sending thread under a lock that this needs, so a preemption there costs two more switches.
#[cfg(feature = "link")]
pub(crate) fn stand_by(mut has_work: impl FnMut() -> bool) {
    for _ in 0..8 {
        if has_work() || !cpu::give_way() {
            break;
        }
    }
}

#[inline(always)]
fn spin<T>(nanos: u64, look: &mut impl FnMut(Option<u64>) -> Option<T>) -> Option<T> {
    let mut found = None;
    cpu::spin(nanos, || {
        found = look(None);
        found.is_some()
    });
    found
}

/// The rhythm of the messages that an end had to sleep for.
#[derive(Clone, Copy)]
struct Beat {
    last: u64,
    period: u64,
    /// How long before a beat to ask to be woken. It covers the timer's slack, whatever that is.
    lead: u64,
    /// How many more steady messages must come before rising early is tried.
    doubt: u32,
    /// How many more risings may be in vain before it is given up for a while.
    credit: u32,
}

impl Beat {
    const UNKNOWN: Self = Self {
        last: 0,
        period: 0,
        lead: 64_000,
        doubt: 8,
        credit: Self::CREDIT,
    };
    const CREDIT: u32 = 16;
    /// Two gaps that differ by less than this are of one beat.
    const JITTER: u64 = 50_000;
    /// At a higher rate, the second waking costs too much of the period.
    const SHORTEST: u64 = 400_000;

    /// The longest spin for one message: 3% of a core.
    fn window(&self) -> u64 {
        (self.period / 32).min(64_000)
    }

    /// When to rise for the next message, if that falls within a wait.
    fn rising(&self, wait: std::ops::Range<u64>) -> Option<u64> {
        let due = self.last + self.period;
        let rising = due.saturating_sub(self.lead);
        let is_steady = self.doubt == 0 && self.period >= Self::SHORTEST;
        (is_steady && rising > wait.start && due + self.window() < wait.end).then_some(rising)
    }

    /// Moves the rising so that the message comes in the middle of the window.
    fn review(&mut self, spun: u64) {
        let window = self.window();
        let is_hit = (1..window).contains(&spun);
        self.lead = (self.lead + window / 4).saturating_sub(spun.min(window) / 2);
        self.lead = self.lead.min(self.period / 2);
        self.credit = match is_hit {
            true => (self.credit + 1).min(Self::CREDIT),
            false => self.credit - 1,
        };
        if self.credit == 0 {
            (self.doubt, self.credit) = (512, Self::CREDIT);
        }
    }

    fn hear(&mut self, now: u64) {
        let gap = now - std::mem::replace(&mut self.last, now);
        if gap.abs_diff(self.period) < Self::JITTER {
            self.period = self.period - self.period / 8 + gap / 8;
            self.doubt = self.doubt.saturating_sub(1);
        } else if self.doubt == 0 {
            // One late message does not change the rhythm.
            self.doubt = 1;
        } else {
            (self.period, self.doubt) = (gap, self.doubt.max(3));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays 2,000 messages, and gives the share that was seen by spinning and the mean spin.
    fn play(slack: u64, mut gap: impl FnMut() -> u64) -> (f64, u64) {
        const WAKING: u64 = 19_000;
        let (mut beat, mut sent, mut now) = (Beat::UNKNOWN, 1 << 40, 1 << 40);
        let (mut hits, mut spinning) = (0, 0);
        for _ in 0..2000 {
            sent += gap();
            let rising = beat.rising(now..u64::MAX);
            now = sent + WAKING;
            if let Some(rising) = rising {
                let spun = sent.saturating_sub(rising + slack).min(beat.window());
                if (1..beat.window()).contains(&spun) {
                    (hits, now) = (hits + 1, sent);
                }
                spinning += spun;
                beat.review(spun);
            }
            beat.hear(now);
        }
        (f64::from(hits) / 2000.0, spinning / 2000)
    }

    #[test]
    fn a_steady_message_is_met_awake_whatever_the_timer_s_slack() {
        let mut random = fastrand::Rng::with_seed(1);
        for slack in [2_000, 13_000, 63_000, 120_000] {
            let (met, spin) = play(slack, || random.u64(996_000..1_004_000));
            assert!(met > 0.95 && spin < 20_000, "{slack}: {met}, {spin}");
        }
    }

    #[test]
    fn a_new_rate_is_learned() {
        let mut count = 0;
        let (met, _) = play(63_000, || {
            count += 1;
            if count < 500 { 1_000_000 } else { 10_000_000 }
        });
        assert!(met > 0.95, "{met}");
    }

    #[test]
    fn irregular_messages_cost_almost_no_spinning() {
        let mut random = fastrand::Rng::with_seed(2);
        for spread in [100_000, 900_000] {
            let (_, spin) = play(63_000, || {
                random.u64(1_000_000 - spread..1_000_000 + spread)
            });
            assert!(spin < 2_000, "{spread}: {spin}");
        }
    }
}
