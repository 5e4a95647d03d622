//! No bytes from another member make a parser panic.

use pillarbox_cluster::fuzz;

#[test]
fn frames_and_batches() {
    bolero::check!().for_each(|bytes| {
        fuzz(bytes);
        // Small bytes are mostly tags, and lengths that fit.
        fuzz(&bytes.iter().map(|byte| byte % 11).collect::<Vec<_>>());
    });
}

#[test]
fn appends() {
    bolero::check!().with_type::<(u64, (u64, u64), Vec<u8>, Vec<u8>)>().for_each(|(term, previous, terms, payload)| {
        let ballot = serde_json::json!({ "term": term, "member": "a", "won": true });
        let append = serde_json::json!({ "ballot": ballot, "previous": previous, "terms": terms, "keep_after": 0 });
        let json = serde_json::json!({ "version": 1, "ask": { "append": append } }).to_string().into_bytes();
        let lengths = [json.len() as u32, payload.len() as u32].map(u32::to_be_bytes).concat();
        fuzz(&[lengths, json, payload.iter().map(|byte| byte % 11).collect()].concat());
    });
}
