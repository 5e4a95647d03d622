use pillarbox_control::api::SnmpAuth;
use pillarbox_control::config;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    data_dir: String,
    auth: Option<SnmpAuth>,
}

fn load(bytes: &[u8]) -> Result<Example, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let parsed = config::read(file.path()).and_then(|text| config::parse(file.path(), &text));
    parsed.map_err(|error| error.to_string().replace(file.path().to_str().unwrap(), "FILE"))
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let clean = load(b"data_dir = 'd'\nauth = 'sha1'\n").unwrap();
    assert_eq!(load(b"\xef\xbb\xbf\r\ndata_dir = 'd'\r\n\r\nauth = 'sha1'").unwrap(), clean);
}

#[test]
fn an_error_gives_the_line_and_the_cause() {
    let cases: [(&[u8], &str); 6] = [
        (b"\xef\xbb\xbf\r\n\r\ndatadir = 'd'", "FILE, line 3: unknown key `datadir`: did you mean `data_dir`?"),
        (b"zzz = 1", "FILE, line 1: unknown key `zzz`: expected `data_dir` or `auth`"),
        (b"data_dir = 'd'\nauth = 'SHA-256'", "FILE, line 2: unknown value `SHA-256`: did you mean `sha256`?"),
        (b"", "FILE: the key `data_dir` is required"),
        (b"\ndata_dir = '\xff'", "FILE, line 2: this is not UTF-8 text"),
        (br#""\u001b" = 1"#, r"FILE, line 1: unknown key `\u{1b}`: expected `data_dir` or `auth`"),
    ];
    for (text, error) in cases {
        assert_eq!(load(text).unwrap_err(), error);
    }
    assert!(load(&vec![b'\n'; 2 << 20]).unwrap_err().contains("longer than the limit"));
}

#[test]
fn a_syntax_error_does_not_quote_the_line() {
    let error = load(b"\ndata_dir = 'hunter2").unwrap_err();
    assert!(error.starts_with("FILE, line 2: ") && !error.contains("hunter2"), "{error}");
}
