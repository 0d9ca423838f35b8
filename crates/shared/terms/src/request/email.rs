//! An email as a request's body. Its recipients are inputs of their own, so that rules can see them.

use mail_builder::{
    headers::{address::Address, message_id::MessageId, raw::Raw, text::Text},
    mime::MimePart,
};
use serde_json::{Map, Value};

use super::parts::Body;
use crate::fault::InputFault;

pub fn build(members: &Map<String, Value>) -> Result<Body, InputFault> {
    let text_of = |name: &str| members.get(name).and_then(Value::as_str);
    let content = match (text_of("text"), text_of("html")) {
        (Some(_), Some(_)) => return Err(InputFault::at("html", "cannot be given together with `text`")),
        (None, Some(html)) => MimePart::new("text/html", html),
        (text, None) => MimePart::new("text/plain", text.unwrap_or_default()),
    };
    let mut message = content.header("MIME-Version", Raw::new("1.0"));
    for (name, header) in [("to", "To"), ("cc", "Cc"), ("bcc", "Bcc")] {
        let recipients = recipients(name, members.get(name))?;
        if !recipients.is_empty() {
            message = message.header(header, Address::new_list(recipients));
        }
    }
    if let Some(subject) = text_of("subject") {
        if subject.contains(char::is_control) {
            return Err(InputFault::at("subject", "must be one line"));
        }
        message = message.header("Subject", Text::new(subject));
    }
    if let Some(answered) = text_of("in_reply_to") {
        let id = answered.trim().trim_start_matches('<').trim_end_matches('>');
        if !is_address(id) {
            return Err(InputFault::at("in_reply_to", "must be a Message-ID, such as <abc@example.com>"));
        }
        message = message.header("In-Reply-To", MessageId::new(id)).header("References", MessageId::new(id));
    }
    let mut bytes = Vec::new();
    message.write_part(&mut bytes);
    Ok(Body::new("message/rfc822", bytes))
}

fn recipients<'a>(name: &str, given: Option<&'a Value>) -> Result<Vec<Address<'a>>, InputFault> {
    let listed = match given {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items.as_slice(),
        Some(one) => std::slice::from_ref(one),
    };
    let read = |item: &'a Value| match item.as_str() {
        Some(address) if is_address(address) => Ok(Address::new_address(None::<&str>, address)),
        _ => Err(InputFault::at(name, "must hold plain addresses, such as someone@example.com, one to an item")),
    };
    listed.iter().map(read).collect()
}

/// One address with no name, comment or quoting, so that its end is where the mail goes. These are RFC 5322's dot-atoms.
fn is_address(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".!#$%&'*+-/=?^_`{|}~".contains(&byte);
    let is_atom = |part: &str| !part.is_empty() && part.bytes().all(is_allowed);
    text.split_once('@').is_some_and(|(local, domain)| is_atom(local) && is_atom(domain))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn written(input: Value) -> Result<String, String> {
        let body = build(input.as_object().unwrap()).map_err(|fault| fault.pointer)?;
        Ok(String::from_utf8(body.bytes).unwrap())
    }

    #[test]
    fn text_stays_text_and_adds_no_recipient() {
        let input = json!({"to": ["a@example.com", "b@example.com"], "subject": "Grüße", "text": "Bcc: c@example.org"});
        let message = written(input).unwrap();
        let (headers, content) = message.split_once("\r\n\r\n").unwrap();
        assert!(headers.is_ascii() && !headers.contains("Bcc") && headers.contains("Subject: =?utf-8?"), "{headers}");
        assert!(headers.contains("To: <a@example.com>, <b@example.com>\r\n"), "{headers}");
        assert_eq!(content, "Bcc: c@example.org");

        for name in ["to", "cc", "bcc", "in_reply_to"] {
            for joint in [",", ";", " ", "\r\nBcc: ", ">,<", "(", "\n", "\u{2028}"] {
                assert_eq!(
                    written(json!({name: format!("c@example.org{joint}a@example.com")})),
                    Err(format!("/{name}"))
                );
            }
        }
        assert_eq!(written(json!({"subject": "x\r\nBcc: c@example.org"})), Err("/subject".to_owned()));
    }
}
