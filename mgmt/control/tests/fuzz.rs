mod common;

use std::io::{Read, Write};

use common::Server;
use pillarbox_control::api::{ChangeSnmpSettings, SnmpSettings};
use pillarbox_control::{Access, Escaped, Router, frame};

struct Pipe<'a>(&'a [u8], &'a mut Vec<u8>);

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.1.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn any_frame_gets_one_json_reply() {
    bolero::check!().for_each(|bytes: &[u8]| {
        let router =
            Router::<Server>::default().on(|_, change: ChangeSnmpSettings| SnmpSettings::default().apply(change));
        let (mut input, mut output) = (Vec::new(), Vec::new());
        frame::write(&mut input, bytes).unwrap();
        frame::serve(Pipe(&input, &mut output), |call| router.answer(&Server(Access::Admin), call)).unwrap();
        let mut rest = output.as_slice();
        serde_json::from_slice::<serde_json::Value>(&frame::read(&mut rest).unwrap().unwrap()).unwrap();
        assert!(rest.is_empty());
    });
}

#[test]
fn a_frame_is_never_longer_than_its_input() {
    bolero::check!().for_each(|bytes: &[u8]| {
        if let Ok(Some(body)) = frame::read(&mut { bytes }) {
            assert_eq!(body, bytes[4..4 + body.len()]);
        }
    });
}

#[test]
fn escaped_text_holds_no_control_character() {
    bolero::check!().with_type::<String>().for_each(|text| {
        assert!(!Escaped(text).to_string().contains(char::is_control));
    });
}
