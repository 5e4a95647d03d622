//! A network that loses, delays and repeats frames, and can be cut in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf, duplex, split};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use crate::journal::Task;
use crate::member::Member;
use crate::net::{Dialer, Stream};

#[derive(Default)]
pub struct Wires {
    pub rng: Rng,
    /// Those that run, each with the number of its start.
    pub members: BTreeMap<String, (u64, Member)>,
    /// Nothing gets from the first to the second.
    pub cuts: BTreeSet<(String, String)>,
    /// In a thousand frames, how many are lost, how many held up, and how many come again later.
    pub trouble: u32,
    pub lost: u64,
    pub repeated: u64,
}

/// One process's place on the network.
#[derive(Clone)]
pub struct Port {
    pub wires: Arc<Mutex<Wires>>,
    pub name: String,
    pub boot: u64,
}

impl Port {
    fn is_up(&self) -> bool {
        self.wires.lock().members.get(&self.name).is_some_and(|(boot, _)| *boot == self.boot)
    }

    fn reaches(&self, to: &Self) -> bool {
        self.is_up() && to.is_up() && !self.wires.lock().cuts.contains(&(self.name.clone(), to.name.clone()))
    }

    /// Gives a stream that the member `name` is serving, if there is a way to it.
    fn open(&self, name: &str) -> Option<(Self, DuplexStream)> {
        let (boot, member) = self.wires.lock().members.get(name)?.clone();
        let (other, from) = (Self { name: name.into(), boot, ..self.clone() }, self.name.clone());
        let (near, far) = duplex(1 << 20);
        tokio::spawn(async move { member.serve(from, far).await });
        Some((other, near))
    }

    /// After a loss nothing more arrives, as on a TCP connection whose retries do not get through.
    async fn carry(self, to: Self, mut input: ReadHalf<DuplexStream>, mut output: WriteHalf<DuplexStream>, asks: bool) {
        let (underway, mut arriving) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
        tokio::spawn(async move {
            while let Some((time, frame)) = arriving.recv().await {
                sleep_until(time).await;
                let _ = output.write_all(&frame).await;
            }
            let _ = output.shutdown().await;
        });
        let mut broken = false;
        while let Ok(frame) = read_frame(&mut input).await {
            broken |= !self.reaches(&to);
            let wires = &mut *self.wires.lock();
            let [lost, late, repeated] = [(); 3].map(|()| wires.rng.u32(..1000) < wires.trouble);
            (broken, wires.lost) = (broken || lost, wires.lost + u64::from(lost));
            if repeated && asks {
                wires.repeated += 1;
                let delay = Duration::from_millis(wires.rng.u64(..4000));
                tokio::spawn(self.clone().repeat(to.name.clone(), frame.clone(), delay));
            }
            if !broken {
                let delay = wires.rng.u64(1..if late { 800 } else { 5 });
                let _ = underway.send((Instant::now() + Duration::from_millis(delay), frame));
            }
        }
    }

    async fn repeat(self, to: String, frame: Vec<u8>, delay: Duration) {
        sleep(delay).await;
        if let Some((_, mut stream)) = self.open(&to) {
            let _ = stream.write_all(&frame).await;
            let _ = stream.read_u8().await;
        }
    }
}

impl Dialer for Port {
    fn dial(&self, name: &str, _: &str) -> Task<Box<dyn Stream>> {
        let (port, name) = (self.clone(), name.to_owned());
        Box::pin(async move {
            sleep(Duration::from_millis(3)).await;
            let (other, served) = port.open(&name).ok_or(io::ErrorKind::ConnectionRefused)?;
            let (own, carried) = duplex(1 << 20);
            let ((requests, to_client), (replies, to_server)) = (split(carried), split(served));
            tokio::spawn(port.clone().carry(other.clone(), requests, to_server, true));
            tokio::spawn(other.carry(port, replies, to_client, false));
            Ok(Box::new(own) as Box<dyn Stream>)
        })
    }
}

async fn read_frame(input: &mut ReadHalf<DuplexStream>) -> io::Result<Vec<u8>> {
    let lengths = [input.read_u32().await?, input.read_u32().await?];
    let mut frame = lengths.map(u32::to_be_bytes).concat();
    frame.resize(8 + (lengths[0] + lengths[1]) as usize, 0);
    input.read_exact(&mut frame[8..]).await.map(|_| frame)
}
