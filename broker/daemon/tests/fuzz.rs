//! The config reader must answer any text with a config or an error.

use std::path::Path;

use pillarbox::internal::Config;

#[test]
fn config() {
    const PLACES: [&str; 5] = [
        "@",
        "data_dir = 'd'\n[limits]\nmemory = '@'",
        "data_dir = 'd'\n[limits]\nack_timeout = '@'",
        "data_dir = 'd'\n[tls]\nnames = ['@']",
        "data_dir = 'd'\n[[listener]]\nrole = 'both'\naddress = '@'",
    ];
    bolero::check!().with_type::<(u8, String)>().for_each(|(place, piece)| {
        let text = PLACES[usize::from(*place) % PLACES.len()].replace('@', piece);
        match Config::parse(Path::new("fuzz.toml"), &text) {
            Ok(config) => assert!(config.limits.memory > 0 && !config.listeners.is_empty()),
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        }
    });
}
