//! The web pages that may use the client ports.

const ANY: &str = "*";

/// Empty by default: a browser sends a client certificate or a cached password whichever page asks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origins(Vec<String>);

impl Origins {
    /// Takes an origin as a person writes it, and keeps it as a browser sends it.
    pub fn add(&mut self, written: &str) -> Result<(), String> {
        let origin = written.trim().trim_end_matches('/').to_ascii_lowercase();
        let is_plain = |part: &str, marks: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let kept = match origin.split_once("://") {
            Some((scheme, host)) if is_plain(scheme, "+-.") && is_plain(host, "-._:[]") => match scheme {
                "http" => origin.strip_suffix(":80"),
                "https" => origin.strip_suffix(":443"),
                _ => None,
            },
            None if origin == ANY => None,
            _ => return Err(format!("`{written}` is not an origin, such as https://app.example.com")),
        };
        self.0.push(kept.unwrap_or(&origin).into());
        Ok(())
    }

    pub fn allows(&self, origin: &[u8]) -> bool {
        self.names(origin) || self.names(ANY.as_bytes())
    }

    /// Whether it is allowed by name, and not only by `*`.
    pub fn names(&self, origin: &[u8]) -> bool {
        self.0.iter().any(|own| own.as_bytes().eq_ignore_ascii_case(origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_matches_whole() {
        let mut origins = Origins::default();
        origins.add("HTTPS://App.example:443/").unwrap();
        assert!(origins.allows(b"https://app.example"));
        for other in ["http://app.example", "https://app.example:444", "https://app.example.net", "null", "*", ""] {
            assert!(!origins.allows(other.as_bytes()), "{other}");
        }
        for wrong in ["app.example", "https://app.example/page", "https://*.example", "null", ""] {
            assert!(origins.add(wrong).is_err(), "{wrong}");
        }
    }
}
