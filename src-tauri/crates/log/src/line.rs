//! Makes a line safe to write: without secrets, on one line, harmless to a terminal, and of bounded length.

use std::sync::LazyLock;

use regex::Regex;
use skerry_core::text::printable;

const MAX_LINE_BYTES: usize = 8 << 10;

/// The patterns of secrets, each with what replaces it.
const SECRETS: [(&str, &str); 6] = [
    // A private key in PEM. One that was cut short is masked to the end of the line.
    (r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY-----|\z)", "[masked]"),
    // Any PEM in base64, as a kubeconfig holds it.
    (r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]*", "[masked]"),
    // The value of an Authorization header.
    (r#"((?i-u:bearer +|authorization[\\"':= ]+basic +))[A-Za-z0-9._~+/=-]+"#, "${1}[masked]"),
    // A JSON Web Token, such as that of a service account.
    (r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*", "[masked]"),
    // The login in a URL.
    (r"://[^/ \t\r\n]*@", "://[masked]@"),
    // A credential in the query of a URL.
    (r#"([?&][A-Za-z_-]*(?i-u:token|secret|password|key|sig|signature)=)[^&" \t\r\n]+"#, "${1}[masked]"),
];

static MASKS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compile = |(pattern, replacement)| (Regex::new(pattern).expect("the pattern is valid"), replacement);
    SECRETS.into_iter().map(compile).collect()
});

/// Returns `text` as it may be written to the log.
pub fn sanitize(text: &str) -> String {
    let mut masked = text.to_owned();
    for (pattern, replacement) in MASKS.iter() {
        masked = pattern.replace_all(&masked, *replacement).into_owned();
    }
    // Some viewers break lines at these two separators, which are not control characters.
    let mut line = printable(&masked).replace('\u{2028}', "\\u{2028}").replace('\u{2029}', "\\u{2029}");
    if line.len() > MAX_LINE_BYTES {
        line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
        line.push('…');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked() {
        let cases = [
            ("a -----BEGIN EC PRIVATE KEY-----\nMHcC\n-----END EC PRIVATE KEY----- b", "a [masked] b"),
            (r#"key="-----BEGIN PRIVATE KEY-----\nMHcC"#, r#"key="[masked]"#),
            ("client-key-data: LS0tLS1CRUdJTiBSU0E= next", "client-key-data: [masked] next"),
            ("Authorization: Bearer abc.DEF-123 sent", "Authorization: Bearer [masked] sent"),
            (r#"{"authorization": "Basic dTpw"}"#, r#"{"authorization": "Basic [masked]"}"#),
            ("token eyJhbGciOiJSUzI1NiJ9.eyJzdWIifQ.c2ln.", "token [masked]."),
            ("via http://me:p@ss@proxy:3128/a@b", "via http://[masked]@proxy:3128/a@b"),
            ("https://x/y?a=1&access_token=t0p&sig=s", "https://x/y?a=1&access_token=[masked]&sig=[masked]"),
        ];
        for (text, expected) in cases {
            assert_eq!(sanitize(text), expected);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        let text = "pulled “kindest/node@sha256:abc” from https://registry.test/v2/?n=1 with a basic plan";
        assert_eq!(sanitize(text), text);
    }

    #[test]
    fn text_cannot_forge_a_line_or_steer_a_terminal() {
        assert_eq!(sanitize("a\r\nERROR b\u{1b}[2J\u{9b}\u{2028}"), r"a\r\nERROR b\u{1b}[2J\u{9b}\u{2028}");
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let line = sanitize(&"€".repeat(MAX_LINE_BYTES));
        assert!(line.len() <= MAX_LINE_BYTES + '…'.len_utf8());
        assert!(line.ends_with("€…"));
    }
}
