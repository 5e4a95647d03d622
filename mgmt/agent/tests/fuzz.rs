use base64::Engine;
use pillarbox_mgmt::{NetStat, parse_basic};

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
