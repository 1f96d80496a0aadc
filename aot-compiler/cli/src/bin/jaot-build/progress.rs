//! Shows a build's phases on standard error: live on a terminal, and as plain lines elsewhere.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const SPINNER: &str = "{prefix:<12}{spinner} {elapsed}";
const BAR: &str = "{prefix:<12}{bar:30} {human_pos} of {human_len} methods, {elapsed}";

/// Runs one phase. `work` also returns a few words on what it did.
pub fn phase<T>(title: &'static str, work: impl FnOnce(&Phase) -> Result<(T, String)>) -> Result<T> {
    let phase = Phase::start(title);
    let (result, detail) = work(&phase)?;
    phase.finish(&detail);
    Ok(result)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are well formed")
}

pub struct Phase(ProgressBar);

impl Phase {
    pub fn start(title: &'static str) -> Self {
        let bar = ProgressBar::no_length()
            .with_prefix(title)
            .with_style(style(SPINNER))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// The total grows as the analysis finds more methods.
    pub fn count_methods(&self, done: usize, total: usize) {
        if self.0.length().is_none() {
            self.0.set_style(style(BAR));
        }
        self.0.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }

    pub fn finish(self, detail: &str) {
        self.0.finish_and_clear();
        eprintln!(
            "{}",
            format!("{:<12}{:>5.1} s  {detail}", self.0.prefix(), self.0.elapsed().as_secs_f64()).trim_end()
        );
    }
}
