//! How many lines a task may show. A small change gets a line for each event, and a large one sums them up.

use std::time::Duration;

/// More lines at once than this are summed up in one. The engine starts 10 operations at a time by default.
pub const LONGEST_BURST: usize = 12;
/// How many lines a task may show before it has to earn more.
const MOST_SAVED: u32 = 40;
/// The time that earns one line, and so the gap between lines while events never let up.
const PRICE: Duration = Duration::from_secs(5);
const GAP_BEFORE_SUMMARY: Duration = Duration::from_secs(1);

/// What may be shown at this moment.
#[derive(Clone, Copy, PartialEq)]
pub enum Allowed {
    Nothing,
    /// Nothing has happened for a while, and a line should say that the task is alive.
    Reminder,
    Summary,
    Everything,
}

/// A budget of lines, which fills up as time passes.
pub struct Pace {
    /// In time, of which each line costs [`PRICE`].
    saved: Duration,
    last_asked: Duration,
    last_line: Duration,
    last_news: Duration,
}

impl Pace {
    pub fn new(now: Duration) -> Self {
        Self { saved: PRICE * MOST_SAVED, last_asked: now, last_line: now, last_news: now }
    }

    /// `wanted` is the number of lines that would show everything new. What is allowed counts as shown.
    pub fn allow(&mut self, wanted: usize, now: Duration) -> Allowed {
        self.saved = (self.saved + now.saturating_sub(self.last_asked)).min(PRICE * MOST_SAVED);
        self.last_asked = now;
        let silence = now.saturating_sub(self.last_line);
        let (allowed, lines) = match wanted {
            0 if silence >= reminder_gap(now.saturating_sub(self.last_news)) => (Allowed::Reminder, 0),
            1..=LONGEST_BURST if self.saved >= PRICE * wanted as u32 => (Allowed::Everything, wanted as u32),
            1.. if self.saved >= PRICE && silence >= GAP_BEFORE_SUMMARY => (Allowed::Summary, 1),
            _ => return Allowed::Nothing,
        };
        self.saved -= PRICE * lines;
        self.last_line = now;
        if allowed != Allowed::Reminder {
            self.last_news = now;
        }
        allowed
    }
}

/// Reminders grow rarer, so that an hour's wait for a database fits on two screens.
fn reminder_gap(since_news: Duration) -> Duration {
    Duration::from_secs(match since_news.as_secs() {
        ..=60 => 10,
        61..=600 => 30,
        _ => 60,
    })
}
