//! `pillarctl top`, a live view.

mod history;
mod screen;
mod view;

use std::io::{IsTerminal, stdin, stdout};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;

use self::history::History;
use self::screen::{Event, Screen};
use self::view::View;
use crate::commands::Filter;
use crate::context::Context;
use crate::output;
use crate::sample::{Sample, parse_interval};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    queues: Filter,
    /// Seconds between two updates
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_interval)]
    interval: Duration,
}

/// Without a terminal it prints one frame.
pub fn run(options: &Options, cx: &mut Context) -> Result<()> {
    ensure!(!cx.json, "top has no JSON form: use `status` and `queue list`");
    // Keys are not read while the broker is waited for.
    cx.patience = Duration::from_secs(5);
    let (selection, mut view) = (options.queues.selection(), View::default());
    let mut history = History::new(Sample::take(cx, &selection)?);
    if !(stdin().is_terminal() && stdout().is_terminal()) {
        std::thread::sleep(options.interval);
        history.add(Sample::take(cx, &selection)?);
        return output::write((view.body(&history, 120, usize::MAX).join("\n") + "\n").as_bytes());
    }
    let screen = Screen::enter()?;
    let mut due = Instant::now() + options.interval;
    loop {
        let (width, height) = screen.size();
        screen.draw(&view.frame(&history, width, height))?;
        match screen.wait(due)? {
            Event::Quit => return Ok(()),
            Event::Sort => view.next_order(),
            Event::Scroll(rows) => view.scroll(rows),
            Event::Page(pages) => view.scroll(pages * (height as isize / 2)),
            Event::Redraw => {}
            Event::Due => {
                view.trouble = Sample::take(cx, &selection).map(|sample| history.add(sample)).err();
                due = Instant::now() + options.interval;
            }
        }
    }
}
