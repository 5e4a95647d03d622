//! SCTP keeps order only within a stream, but AMQP needs `open` before all sessions, and `close` after them.

use pillarbox_core::SctpBinding;

use crate::transport::framing::Framer;

/// The most bytes of sessions' frames that may overtake `open`.
const MAX_EARLY: usize = 256 << 10;

pub struct ReceiveOrder {
    protocol: &'static str,
    binding: SctpBinding,
    framer: Framer,
    opened: bool,
    early: Vec<u8>,
}

impl ReceiveOrder {
    pub fn new(protocol: &'static str, binding: SctpBinding, framer: Framer) -> Self {
        Self { protocol, binding, framer, opened: false, early: Vec::new() }
    }

    /// Adds a message to the stream of bytes, or keeps it until `open` has come.
    pub fn admit(&mut self, message: &[u8], input: &mut Vec<u8>) -> Result<(), String> {
        if (self.framer.length)(message) != Some(message.len()) {
            return Err(format!("each SCTP message must hold exactly one {} frame or protocol header", self.protocol));
        }
        let channel = (self.binding.channel_of)(message);
        if !self.opened && channel.is_some_and(|channel| channel != 0) {
            self.early.extend_from_slice(message);
            return if self.early.len() > MAX_EARLY {
                Err("too many frames came before `open`".into())
            } else {
                Ok(())
            };
        }
        input.extend_from_slice(message);
        if channel.is_some() && !std::mem::replace(&mut self.opened, true) {
            input.extend(std::mem::take(&mut self.early));
        }
        Ok(())
    }
}

/// How one frame must be sent.
#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    pub stream: u16,
    /// All that was sent before must have been acknowledged.
    pub waits: bool,
    /// A later frame will wait for this one.
    pub awaited: bool,
}

pub struct SendOrder {
    binding: SctpBinding,
    opened: bool,
    /// A stream other than 0 has been used.
    spread: bool,
}

impl SendOrder {
    pub fn new(binding: SctpBinding) -> Self {
        Self { binding, opened: false, spread: false }
    }

    pub fn route(&self, frame: &[u8], streams: u16) -> Route {
        match (self.binding.channel_of)(frame) {
            Some(_) if (self.binding.is_close)(frame) => Route { stream: 0, waits: self.spread, awaited: false },
            Some(channel) => {
                let stream = channel % streams.max(1);
                Route { stream, waits: stream != 0 && !self.spread, awaited: !self.opened }
            }
            None => Route { stream: 0, waits: false, awaited: false },
        }
    }

    pub fn sent(&mut self, route: &Route) {
        self.opened |= route.awaited;
        self.spread |= route.stream != 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn orders() -> (ReceiveOrder, SendOrder) {
        let amqp10 = pillarbox_amqp10::descriptor();
        let (binding, framer) = (amqp10.sctp.unwrap(), Framer::of_client(amqp10.framing.unwrap()));
        (ReceiveOrder::new(amqp10.name, binding, framer), SendOrder::new(binding))
    }

    fn frame(channel: u8, code: u8) -> Vec<u8> {
        vec![0, 0, 0, 12, 2, 0, 0, channel, 0, 0x53, code, 0x45]
    }

    #[test]
    fn a_session_that_overtakes_open_waits_for_it() {
        let (header, open, begin) = (b"AMQP\0\x01\0\0".to_vec(), frame(0, 0x10), frame(3, 0x11));
        let (mut receive_order, mut input) = (orders().0, Vec::new());
        [&begin, &header, &open, &begin].iter().for_each(|message| receive_order.admit(message, &mut input).unwrap());
        assert_eq!(input, [header, open, begin.clone(), begin].concat());
    }

    #[test]
    fn only_the_first_session_and_close_wait() {
        let mut send_order = orders().1;
        let routes = [(0, 0x10), (0, 0x11), (5, 0x11), (6, 0x11), (4, 0x11), (7, 0x18)].map(|(channel, code)| {
            let route = send_order.route(&frame(channel, code), 4);
            send_order.sent(&route);
            (route.stream, route.waits)
        });
        assert_eq!(routes, [(0, false), (0, false), (1, true), (2, false), (0, false), (0, true)]);
    }

    #[test]
    fn only_whole_frames_get_in() {
        bolero::check!().with_type::<Vec<(bool, Vec<u8>)>>().for_each(|messages| {
            let (mut receive_order, mut input) = (orders().0, Vec::new());
            for (sized, bytes) in messages {
                let size = (bytes.len() as u32 + 4).to_be_bytes();
                let message = if *sized { [&size, &bytes[..]].concat() } else { bytes.clone() };
                assert!(orders().1.route(&message, 3).stream < 3);
                let _ = receive_order.admit(&message, &mut input);
                assert_eq!(receive_order.framer.whole(&input), input.len());
            }
        });
    }
}
