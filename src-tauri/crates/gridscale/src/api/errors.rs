//! Finds the reason in gridscale's error messages.

/// Returns the reason in an error message. Validation errors come as a Python literal, such as `{'message': "(400, 'the
/// reason')", …}`.
pub fn reason(text: &str) -> String {
    let after = |text: &str, lead: &str| python_string(text.split_once(lead)?.1.trim_start());
    let message = after(text, "'message':").filter(|_| text.starts_with('{'));
    let tuple = message.as_deref().or_else(|| text.find("(400,").map(|start| &text[start..])).unwrap_or(text);
    after(tuple, ",").filter(|_| tuple.starts_with('(')).unwrap_or_else(|| tuple.into())
}

/// Returns the content of the Python string literal with which the text starts.
fn python_string(text: &str) -> Option<String> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|quote| ['\'', '"'].contains(quote))?;
    let mut content = String::new();
    loop {
        content.push(match characters.next()? {
            end if end == quote => return Some(content),
            '\\' => characters.next().map(|escaped| if escaped == 'n' { ' ' } else { escaped })?,
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_is_taken_out_of_its_python() {
        let cases = [
            (
                r#"{'type': 'HTTPError', 'status_code': 400, 'message': "(400, 'Parameter a is required')"}"#,
                "Parameter a is required",
            ),
            (r#"{'message': '(400, "It\'s immutable")', 'status_code': 400}"#, "It's immutable"),
            ("{'status_code': 400, 'message': (400, 'Scale in/out, or resize')}", "Scale in/out, or resize"),
            ("Plain words, with 'quotes'", "Plain words, with 'quotes'"),
        ];
        for (text, expected) in cases {
            assert_eq!(reason(text), expected);
        }
    }
}
