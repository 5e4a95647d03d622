//! A work queue inside one program, with plain threads: `cargo run --example embedded`.

use pillarbox::{Broker, Error, Message};

fn main() -> Result<(), Error> {
    let broker = Broker::temporary()?;
    broker.declare_queue("jobs").wait()?;

    let mut jobs = broker.consume("jobs", 10).wait()?;
    let worker = std::thread::spawn(move || {
        for _ in 0..3 {
            let job = jobs.receive().wait()?;
            println!("doing {}", String::from_utf8_lossy(job.body()));
            job.ack();
        }
        Ok::<_, Error>(())
    });

    for job in ["wash", "dry", "fold"] {
        broker.publish(Message::to_queue("jobs", job)).wait()?;
    }
    worker.join().expect("the worker panicked")?;
    broker.stop()
}
