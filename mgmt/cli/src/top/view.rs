//! Lays a frame out as lines of text.

use console::{Alignment, pad_str, style, truncate_str};
use pillarbox_control::Escaped;
use pillarbox_control::api::{QueueInfo, Status};

use super::history::{History, QUEUE_POINTS, QueueHistory, Series};
use crate::units::{age, bytes, count, counted, rate, span};

type SortKey = fn(&QueueInfo, &QueueHistory) -> f64;

/// The orders that the key `s` goes through. The heaviest queue is first.
const ORDERS: [(&str, SortKey); 5] = [
    ("ready", |queue, _| queue.ready as f64),
    ("rate in", |_, history| history.rate_in),
    ("rate out", |_, history| history.rate_out),
    ("unacked", |queue, _| queue.unacknowledged as f64),
    ("name", |_, _| 0.0),
];

/// The columns after the name, with their widths.
const COLUMNS: [(&str, usize); 6] =
    [("READY", 10), ("UNACKED", 7), ("CONS", 4), ("IN/s", 9), ("OUT/s", 9), ("OLDEST", 7)];

#[derive(Default)]
pub struct View {
    /// Why the last sample could not be taken.
    pub trouble: Option<anyhow::Error>,
    order: usize,
    first_row: usize,
}

impl View {
    pub fn next_order(&mut self) {
        (self.order, self.first_row) = ((self.order + 1) % ORDERS.len(), 0);
    }

    pub fn scroll(&mut self, rows: isize) {
        self.first_row = self.first_row.saturating_add_signed(rows);
    }

    /// Exactly `height` lines, none wider than `width`.
    pub fn frame(&mut self, history: &History, width: usize, height: usize) -> Vec<String> {
        let mut lines = self.body(history, width, height.saturating_sub(1));
        lines.resize(height.saturating_sub(1), String::new());
        let queues = counted(history.latest.queues.len() as u64, "queue");
        let help = format!("{queues}, by {}   s sort   ↑↓ scroll   q quit", ORDERS[self.order].0);
        lines.push(style(truncate_str(&help, width, "")).dim().to_string());
        lines
    }

    pub fn body(&mut self, history: &History, width: usize, height: usize) -> Vec<String> {
        let status = &history.latest.status;
        let fit = |text: &str| truncate_str(text, width, "").into_owned();
        let warn = |text: String| style(fit(&Escaped(text).to_string())).red().bold().to_string();
        let [title, resources] = headline(status);
        let mut lines = vec![style(fit(&title)).bold().to_string(), fit(&resources)];
        lines.extend(self.trouble.iter().map(|error| warn(format!("NOT UP TO DATE: {error:#}"))));
        lines.extend(status.alarms.iter().map(|alarm| warn(format!("ALARM {}: {}", alarm.kind, alarm.detail))));
        lines.push(String::new());
        let graph = |label: &str, series: &Series, unit: &str| {
            let figure = series.last().map_or("-".into(), rate);
            let bars = style(series.sparkline(width.saturating_sub(28))).cyan();
            fit(&format!("{label:12} {figure:>11}{unit:2}  {bars}"))
        };
        lines.push(graph("Received", &history.received, "/s"));
        lines.push(graph("Delivered", &history.delivered, "/s"));
        lines.push(graph("Acknowledged", &history.acknowledged, "/s"));
        lines.push(graph("Ready", &history.ready, ""));
        lines.push(String::new());

        let figures_width: usize = COLUMNS.iter().map(|(_, width)| width + 1).sum();
        let name_width = width.saturating_sub(figures_width + 2 + QUEUE_POINTS).clamp(14, 60);
        let row = |name: &str, figures: [&str; 6], trend: &str| {
            let name = truncate_str(name, name_width, "…");
            let figures = figures.iter().zip(COLUMNS).map(|(figure, (_, width))| format!(" {figure:>width$}"));
            fit(&format!(
                "{}{}  {trend}",
                pad_str(&name, name_width, Alignment::Left, None),
                String::from_iter(figures)
            ))
        };
        let heading = row("QUEUE", COLUMNS.map(|(heading, _)| heading), &format!("{:QUEUE_POINTS$}", "READY TREND"));
        lines.push(style(heading).reverse().to_string());

        let (unknown, room) = (QueueHistory::default(), height.saturating_sub(lines.len()));
        let with_past = |(id, queue)| (queue, history.queues.get(id).unwrap_or(&unknown));
        let mut queues: Vec<(&QueueInfo, _)> = history.latest.queues.iter().map(with_past).collect();
        let weigh = ORDERS[self.order].1;
        queues.sort_by(|(a, a_past), (b, b_past)| {
            weigh(b, b_past).total_cmp(&weigh(a, a_past)).then_with(|| (&a.vhost, &a.name).cmp(&(&b.vhost, &b.name)))
        });
        self.first_row = self.first_row.min(queues.len().saturating_sub(room));
        lines.extend(queues.into_iter().skip(self.first_row).take(room).map(|(queue, past)| {
            let name =
                if queue.vhost == "/" { queue.name.clone() } else { format!("{} in {}", queue.name, queue.vhost) };
            let figures = [
                count(queue.ready),
                count(queue.unacknowledged),
                count(queue.consumers),
                rate(past.rate_in),
                rate(past.rate_out),
                age(queue.oldest_message_age_ms),
            ];
            let trend = style(past.ready.sparkline(QUEUE_POINTS)).cyan().to_string();
            row(&Escaped(name).to_string(), figures.each_ref().map(String::as_str), &trend)
        }));
        lines
    }
}

fn headline(Status { version, uptime_seconds, totals, memory, store, .. }: &Status) -> [String; 2] {
    let (connections, consumers) = (counted(totals.connections, "connection"), counted(totals.consumers, "consumer"));
    [
        format!("Pillarbox {}, up {}, {connections}, {consumers}", Escaped(version), span(*uptime_seconds)),
        format!(
            "Memory {} of {}   Disk {} used, {} free",
            bytes(memory.used_bytes),
            bytes(memory.limit_bytes),
            bytes(store.disk_used_bytes),
            bytes(store.disk_free_bytes)
        ),
    ]
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::sample::Sample;

    #[test]
    fn a_frame_fits_any_screen() {
        let queue = |id| {
            (id, QueueInfo { id, name: "注\n".repeat(id as usize), ready: u64::MAX >> id, ..QueueInfo::default() })
        };
        let sample = Sample { at: Instant::now(), status: Status::default(), queues: (0..40).map(queue).collect() };
        let mut history = History::new(sample.clone());
        history.add(sample);
        for (width, height) in [(1, 1), (20, 5), (80, 24), (300, 90)] {
            let mut view = View::default();
            view.scroll(1000);
            let frame = view.frame(&history, width, height);
            assert_eq!(frame.len(), height);
            assert!(frame.iter().all(|line| console::measure_text_width(line) <= width && !line.contains('\n')));
        }
    }
}
