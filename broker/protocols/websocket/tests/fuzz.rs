//! Fuzz targets. `cargo test` runs each briefly; `cargo bolero test NAME` runs one for as long as you like.

use pillarbox_websocket::handshake::{self, Request, Upgrade};
use pillarbox_websocket::{Decoder, Opcode, Side, Violation, write_frame};

/// What a server gets from a wire that arrives in pieces of this size.
fn receive(wire: &[u8], piece: usize) -> Result<(Vec<u8>, Option<u16>), Violation> {
    let (mut decoder, mut held, mut data) = (Decoder::new(Side::Server), Vec::new(), Vec::new());
    for bytes in wire.chunks(piece) {
        held.extend_from_slice(bytes);
        let used = decoder.decode(&held, &mut data)?;
        held.drain(..used);
        assert!(decoder.closed().is_some() || held.len() < 14 + 125, "only a control frame is ever held");
    }
    Ok((data, decoder.closed()))
}

#[test]
fn frames_read_the_same_however_they_arrive() {
    bolero::check!().with_type::<Vec<(u8, Vec<u8>)>>().for_each(|frames| {
        let mut wire = Vec::new();
        for (choice, payload) in frames {
            let start = wire.len();
            write_frame(&mut wire, Opcode::Binary, payload, Some([*choice, 2, 3, 4]));
            wire[start] = [0x82, 0x02, 0x00, 0x80, 0x81, 0x01, 0x89, 0x8a, 0x88, *choice][usize::from(choice % 10)];
        }
        assert_eq!(receive(&wire, 1), receive(&wire, usize::MAX));
    });
}

#[test]
fn what_is_written_is_read() {
    bolero::check!().with_type::<(String, u16, [u8; 4], u8)>().for_each(|(text, times, mask, piece)| {
        let (text, mut wire) = (text.repeat(usize::from(times >> (times % 16)) % 3000), Vec::new());
        write_frame(&mut wire, Opcode::Text, text.as_bytes(), Some(*mask));
        write_frame(&mut wire, Opcode::Close, &3000u16.to_be_bytes(), Some(*mask));
        assert_eq!(receive(&wire, usize::from(*piece) + 1), Ok((text.into_bytes(), Some(3000))));
    });
}

#[test]
fn any_bytes() {
    bolero::check!().for_each(|bytes: &[u8]| {
        assert_eq!(receive(bytes, 3), receive(bytes, usize::MAX));
        assert!(!matches!(Request::new([0; 16]).check_answer(bytes), Ok(Some(_))));
    });
}

#[test]
fn no_header_gets_a_foreign_origin_in() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let request = Request::new([1; 16]).text("host", "/", Some("amqp"));
        let request = [request.trim_end().as_bytes(), b"\r\nOrigin: http://other\r\n", bytes, b"\r\n\r\n"].concat();
        assert!(!matches!(
            handshake::answer(&request, &["amqp"], |origin| origin == b"http://own"),
            Upgrade::Accepted { .. }
        ));
    });
}

#[test]
fn the_two_sides_agree() {
    let request = Request::new(*b"the sample nonce");
    let text = request.text("host", "/", Some("amqp"));
    let Upgrade::Accepted { length, reply } = handshake::answer(text.as_bytes(), &["amqp"], |_| false) else {
        panic!("refused")
    };
    assert!(length == text.len() && reply.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=") && reply.contains(": amqp\r\n"));
    assert_eq!(request.check_answer(reply.as_bytes()), Ok(Some(reply.len())));
    assert!(Request::new([0; 16]).check_answer(reply.as_bytes()).is_err());
}
