//! What stands for Link in a build without it: no robot is ever found.

use std::io::Write;
use std::sync::Arc;

use crate::Result;
use crate::robot::{Choice, Host, Place, Robot};
use crate::topic::Side;

const ABSENT: &str = "this roplat was built without Link";

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _: &mut impl Write) -> Result {
        match self {}
    }
}

pub(crate) fn check_pattern(name: &str) -> Result {
    let suggestion = crate::names::local_suggestion(name);
    Err(format!("'{name}' is a topic, and {ABSENT}{suggestion}").into())
}

pub(crate) struct Scout;

impl Scout {
    pub(crate) fn new(_: &Choice) -> Self {
        Self
    }

    pub(crate) fn host(&self) -> Result<Host> {
        Ok(Host::default())
    }

    pub(crate) fn sides_here(&self) -> Vec<Side> {
        Vec::new()
    }

    pub(crate) fn robots(&mut self) -> Result<Vec<(Place, Vec<Side>)>> {
        Ok(Vec::new())
    }

    pub(crate) fn unanswered(&self) -> Option<String> {
        None
    }

    pub(crate) fn join(&self, _: Place) -> Result<Arc<dyn Robot>> {
        Err(ABSENT.into())
    }

    pub(crate) fn clean(&self) -> Result<bool> {
        Ok(false)
    }
}
