//! The metrics of exchanges and queues that remember messages. The others have no such series.

use pillarbox_control::api::Remembered;

use super::exposition::Exposition;
use crate::http::routes::Lists;

/// The end of a name, its help, and how to read it.
type Metric = (&'static str, &'static str, fn(&Remembered) -> u64);

/// Queues have only the first three.
const METRICS: [Metric; 6] = [
    ("remembered_ids", "Message ids in the window for duplicates.", |held| held.message_ids),
    ("duplicates_total", "Messages suppressed as duplicates.", |held| held.duplicates),
    ("evicted_total", "Ids and last values forgotten early, to stay within a limit.", |held| held.evicted),
    ("delayed_messages", "Messages that wait for their time.", |held| held.delayed),
    ("delayed_unroutable_total", "Delayed messages that no queue wanted.", |held| held.delayed_unroutable),
    ("last_values", "Keys whose latest message is kept.", |held| held.last_values),
];

pub fn add(out: &mut Exposition, lists: &Lists) {
    let exchanges = lists.exchanges.iter().filter_map(|own| Some((&*own.vhost, &*own.name, own.remembered.as_ref()?)));
    add_each(out, "exchange", &METRICS, &Vec::from_iter(exchanges));
    let queues = lists.queues.iter().filter_map(|own| Some((&*own.vhost, &*own.name, own.remembered.as_ref()?)));
    add_each(out, "queue", &METRICS[..3], &Vec::from_iter(queues));
}

fn add_each(out: &mut Exposition, kind: &str, metrics: &[Metric], rows: &[(&str, &str, &Remembered)]) {
    for (ending, help, read) in metrics.iter().filter(|_| !rows.is_empty()) {
        let name = format!("pillarbox_{kind}_{ending}");
        let mut family = out.family(&name, help);
        rows.iter().for_each(|&(vhost, name, held)| family.sample(&[("vhost", vhost), (kind, name)], read(held)));
    }
}
