//! The arrival of data as a rhythm.

use std::time::Duration;

use super::{Beat, Rhythm};
use crate::Error;
use crate::system::{Clock, NodeResult, Source};

/// One tick for each value. The rhythm ends when no more can come.
#[diagnostic::do_not_recommend]
impl<S: Source + 'static> Rhythm for S {
    type Output = S::Item;

    fn start(&mut self, clock: &Clock) -> NodeResult {
        clock.on_stop(self.interrupter());
        Ok(())
    }

    async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat<S::Item>>> {
        // On the simulated clock the writer runs only when this domain lets it.
        let timeout = clock.is_simulated().then_some(Duration::ZERO);
        loop {
            let waited = if self.backlog() > 0 {
                Ok(true)
            } else {
                self.wait(timeout)
            };
            match waited {
                Ok(true) => match self.take() {
                    Some(value) => return Ok(Some(Beat::now(value))),
                    None => continue,
                },
                Ok(false) | Err(Error::Interrupted) => return Ok(None),
                Err(Error::Timeout) if clock.is_stopping() => return Ok(None),
                Err(Error::Timeout) if clock.is_simulated() => clock.pause(None),
                Err(Error::Timeout) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn owed(&mut self) -> usize {
        self.backlog()
    }
}
