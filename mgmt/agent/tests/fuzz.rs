use base64::Engine;
use pillarbox_mgmt::parsers::{NetStat, Target, parse_basic, uploaded_file};

#[test]
fn a_basic_login_reads_back_whole_or_not_at_all() {
    bolero::check!().for_each(|bytes: &[u8]| {
        parse_basic(bytes);
        let header = format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(bytes));
        if let Some((user, password)) = parse_basic(header.as_bytes()) {
            assert_eq!(format!("{user}:{password}").as_bytes(), bytes);
        }
    });
}

#[test]
fn the_kernels_counters_are_found_whatever_follows_them() {
    bolero::check!().with_type::<(String, String)>().for_each(|(tables, pairs)| {
        let tables = format!("Tcp: MaxConn InSegs\nTcp: -1 7\n{tables}");
        let stats = NetStat::parse(&tables, &format!("Ip6InOctets   \t9\n{pairs}"));
        assert_eq!((stats.get("TcpInSegs"), stats.get("Ip6InOctets")), (Some(7), Some(9)));
    });
}

#[test]
fn any_name_comes_through_a_path_and_a_query() {
    bolero::check!().with_type::<(String, String)>().for_each(|(name, other)| {
        Target::parse(name, other).ok();
        let encoded = Target::encode(name);
        let target = Target::parse(&format!("/api/{encoded}/last"), &format!("name={encoded}")).unwrap();
        assert_eq!(target.segments, ["api", name, "last"]);
        assert_eq!(target.get("name").unwrap_or_default(), name);
    });
}

#[test]
fn an_uploaded_file_is_found_whole() {
    bolero::check!().with_type::<String>().for_each(|text| {
        uploaded_file(text);
        let form = format!("--edge\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n{text}\r\n--edge--\r\n");
        assert!(text.contains("--edge") || uploaded_file(&form) == Some(text));
    });
}
