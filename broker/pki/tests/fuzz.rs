//! The PEM reader must answer any text with a bundle or an error, and no error may quote a key.

use pillarbox_pki::{Bundle, Chain};

#[test]
fn pem() {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = made.signing_key.serialize_pem();
    let whole = made.cert.pem() + &key;
    let assemble = |text: &str| {
        let bundle = Bundle::parse("the file", text)?;
        Chain::assemble(&bundle, &bundle)?.check_usable()
    };
    assemble(&whole).unwrap();
    bolero::check!().with_type::<(u16, u8, String)>().for_each(|(at, cut, inserted)| {
        let at = usize::from(*at) % whole.len();
        let text = [&whole[..at], inserted, &whole[(at + usize::from(*cut)).min(whole.len())..]].concat();
        if let Err(error) = assemble(&text) {
            assert!(key.lines().filter(|line| line.len() > 30).all(|line| !format!("{error:#}").contains(line)));
        }
    });
}
