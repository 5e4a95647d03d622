//! A network that loses, delays and repeats frames, and can be cut in one direction.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_cluster::fake::Process;
use pillarbox_cluster::{Dialer, Member, Stream, Task};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use crate::plan::NAMES;
use crate::trace;

#[derive(Default)]
pub struct Network {
    pub rng: Rng,
    pub listeners: [Option<(Process, Member)>; 3],
    /// Nothing gets from the first to the second.
    pub cuts: [[bool; 3]; 3],
    /// Rises when a machine loses power, so that its connections go silent and are not closed.
    pub boots: [u64; 3],
    /// The most milliseconds that a frame takes, unless it is held up.
    pub latency: u64,
    /// In a thousand frames, how many are lost, how many held up, and how many come again later.
    pub trouble: u32,
}

/// One machine's way onto the network, until it loses power.
#[derive(Clone)]
pub struct Port {
    network: Arc<Mutex<Network>>,
    machine: usize,
    boot: u64,
}

/// One direction of a connection. An empty frame closes it.
#[derive(Default)]
struct Pipe {
    frames: VecDeque<(Instant, Vec<u8>)>,
    reader: Option<Waker>,
    /// After a loss nothing more arrives, as on a TCP connection whose retries do not get through.
    is_broken: bool,
}

struct Socket {
    port: Port,
    peer: usize,
    is_client: bool,
    input: Arc<Mutex<Pipe>>,
    output: Arc<Mutex<Pipe>>,
    arrival: Pin<Box<Sleep>>,
}

impl Port {
    pub fn new(network: &Arc<Mutex<Network>>, machine: usize) -> Self {
        Self { network: network.clone(), machine, boot: network.lock().boots[machine] }
    }

    pub fn listen(&self, member: Member) {
        self.network.lock().listeners[self.machine] = Process::current().map(|process| (process, member));
    }

    fn connect(&self, peer: usize) -> Option<Socket> {
        let (process, member) = self.network.lock().listeners[peer].clone()?;
        let [requests, replies] = [(); 2].map(|()| Arc::<Mutex<Pipe>>::default());
        let socket = |port, peer, is_client, input: &Arc<Mutex<Pipe>>, output: &Arc<Mutex<Pipe>>| {
            let arrival = Box::pin(sleep(Duration::ZERO));
            Socket { port, peer, is_client, input: input.clone(), output: output.clone(), arrival }
        };
        let served = socket(Self::new(&self.network, peer), self.machine, false, &requests, &replies);
        let name = NAMES[self.machine].to_owned();
        process.spawn(async move { member.serve(name, served).await });
        Some(socket(self.clone(), peer, true, &replies, &requests))
    }

    /// A request comes again, on a connection that was given up long ago.
    async fn repeat(self, peer: usize, frame: Vec<u8>, delay: Duration) {
        sleep(delay).await;
        if let Some(mut socket) = self.connect(peer) {
            trace::count("a frame is repeated", 1);
            socket.output.lock().frames.push_back((Instant::now(), frame));
            let _ = socket.read_u8().await;
        }
    }
}

impl Dialer for Port {
    fn dial(&self, name: &str, _: &str) -> Task<Box<dyn Stream>> {
        let socket = NAMES.iter().position(|known| *known == name).and_then(|peer| self.connect(peer));
        Box::pin(async move {
            sleep(Duration::from_millis(1)).await;
            Ok(Box::new(socket.ok_or(io::ErrorKind::ConnectionRefused)?) as Box<dyn Stream>)
        })
    }
}

impl Socket {
    fn send(&self, frame: &[u8]) {
        let (network, mut pipe) = (&mut *self.port.network.lock(), self.output.lock());
        let [is_lost, is_late, is_repeated] = [(); 3].map(|()| network.rng.u32(..1000) < network.trouble);
        let Port { machine, boot, .. } = self.port;
        pipe.is_broken |= is_lost || network.cuts[machine][self.peer] || network.boots[machine] != boot;
        if is_lost {
            trace::count("a frame is lost", 1);
        }
        if is_repeated && self.is_client && !frame.is_empty() {
            let delay = Duration::from_millis(network.rng.u64(..3000));
            tokio::spawn(self.port.clone().repeat(self.peer, frame.into(), delay));
        }
        if !pipe.is_broken {
            let delay = network.rng.u64(..=if is_late { 800 } else { network.latency });
            pipe.frames.push_back((Instant::now() + Duration::from_millis(delay), frame.into()));
            pipe.reader.take().into_iter().for_each(Waker::wake);
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { input, arrival, .. } = self.get_mut();
        let mut pipe = input.lock();
        let Some((due, frame)) = pipe.frames.front_mut() else {
            pipe.reader = Some(cx.waker().clone());
            return Poll::Pending;
        };
        if *due > Instant::now() {
            arrival.set(sleep_until(*due));
            ready!(arrival.as_mut().poll(cx));
        }
        let count = frame.len().min(buffer.remaining());
        buffer.put_slice(frame.drain(..count).as_slice());
        if count > 0 && frame.is_empty() {
            pipe.frames.pop_front();
        }
        Poll::Ready(Ok(()))
    }
}

/// A member writes each frame in one call.
impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, frame: &[u8]) -> Poll<io::Result<usize>> {
        self.send(frame);
        Poll::Ready(Ok(frame.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.send(&[]);
    }
}
