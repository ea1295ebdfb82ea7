//! Chains outside any domain, which run once on the caller's task.

use std::sync::Arc;

use super::fault::{attempt, hook};
use super::{Control, Halt};
use crate::Result;
use crate::system::graph::Step;

pub struct Once {
    control: Arc<Control>,
    started: Vec<usize>,
}

impl Once {
    pub(in crate::system) fn new(control: Arc<Control>) -> Self {
        Self {
            control,
            started: Vec::new(),
        }
    }

    pub async fn init(&mut self, id: usize, step: &mut impl Step) {
        if !self.control.has_failed()
            && hook(&self.control, id, "on_init", async { step.init().await }).await
        {
            self.started.push(id);
        }
    }

    pub async fn run(&mut self, tick: impl Future<Output = Result<(), Halt>>) {
        if !self.control.has_failed()
            && let Err(fault) = attempt(tick).await
        {
            fault.report_tick(&self.control, self.control.plan.name);
        }
    }

    pub async fn shut_down(&mut self, id: usize, step: &mut impl Step) {
        if self.started.contains(&id) {
            hook(&self.control, id, "on_shutdown", async {
                step.shut_down().await
            })
            .await;
        }
    }

    pub fn finish(self) -> Result<()> {
        self.control.take_result()
    }
}
