//! The `traceparent` header of W3C Trace Context.

fn is_hex(part: &str, digits: usize) -> bool {
    part.len() == digits && part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_id(part: &str, digits: usize) -> bool {
    is_hex(part, digits) && part.bytes().any(|byte| byte != b'0')
}

/// Its first four fields. The standard has one that is not valid ignored, and lets later versions add fields.
pub fn traceparent(header: &str) -> Option<String> {
    let fields: Vec<&str> = header.trim().splitn(5, '-').collect();
    let (known @ [version, trace, parent, flags], more) = fields.split_first_chunk::<4>()?;
    let is_version = is_hex(version, 2) && *version != "ff" && (*version != "00" || more.is_empty());
    (is_version && is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2)).then(|| known.join("-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_header_is_kept() {
        let ids = "4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7";
        assert_eq!(traceparent(&format!(" 00-{ids}-01")), Some(format!("00-{ids}-01")));
        assert_eq!(traceparent(&format!("01-{ids}-00-more")), Some(format!("01-{ids}-00")));
        let no_trace = format!("00-{}-00f067aa0ba902b7-01", "0".repeat(32));
        for bad in [
            format!("00-{ids}-01-more"),
            format!("ff-{ids}-01"),
            format!("00-{ids}"),
            format!("00-{ids}-01").to_uppercase(),
            no_trace,
        ] {
            assert_eq!(traceparent(&bad), None, "{bad}");
        }
    }
}
