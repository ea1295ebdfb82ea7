//! The whole terminal, for `top` and `plot`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};
use ratatui::{DefaultTerminal, Frame};

use crate::Result;
use crate::stop::Stop;

/// Dropping it gives the terminal back as it was.
pub(crate) struct Screen {
    terminal: DefaultTerminal,
    stop: Stop,
}

/// What the user did.
pub(crate) enum Input {
    Nothing,
    Quit,
    Key(KeyCode),
    Resize,
}

impl Screen {
    /// `otherwise` says what to run where there is no terminal.
    pub(crate) fn open(otherwise: &str) -> Result<Self> {
        if !io::stdout().is_terminal() {
            return Err(format!("this needs a terminal; without one, use {otherwise}").into());
        }
        Ok(Self {
            stop: Stop::on_signal()?,
            terminal: ratatui::try_init()?,
        })
    }

    pub(crate) fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(render).map(drop)
    }

    pub(crate) fn input(&self, patience: Duration) -> io::Result<Input> {
        if self.stop.is_asked() {
            return Ok(Input::Quit);
        } else if !event::poll(patience)? {
            return Ok(Input::Nothing);
        }
        Ok(match event::read()? {
            Event::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Char('q') | KeyCode::Esc, _)
                | (KeyCode::Char('c'), KeyModifiers::CONTROL) => Input::Quit,
                (code, _) => Input::Key(code),
            },
            Event::Resize(..) => Input::Resize,
            _ => Input::Nothing,
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Where the terminal is closed, there is nothing to give back.
        let _ = ratatui::try_restore();
    }
}
