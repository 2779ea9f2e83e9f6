//! Distinguished names as text. An `x509` ACL matches by equality, so the spelling must be Java's.

use std::fmt::Write;

use der::asn1::BmpString;
use der::{Decode, Tag};

use super::asn1::Element;

const COMMON_NAME: &str = "2.5.4.3";
/// The attributes that RFC 2253 names. Any other, an e-mail address too, is written in numbers.
const KEYWORDS: [(&str, &str); 9] = [
    (COMMON_NAME, "CN"),
    ("2.5.4.6", "C"),
    ("2.5.4.7", "L"),
    ("2.5.4.8", "ST"),
    ("2.5.4.9", "STREET"),
    ("2.5.4.10", "O"),
    ("2.5.4.11", "OU"),
    ("0.9.2342.19200300.100.1.1", "UID"),
    ("0.9.2342.19200300.100.1.25", "DC"),
];

pub(super) fn rfc2253(name: Element<'_>) -> Option<String> {
    let mut parts = Vec::new();
    for part in name.children().ok()?.into_iter().rev() {
        let attributes = part.children().ok()?.into_iter().map(attribute);
        parts.push(attributes.collect::<Option<Vec<_>>>()?.join("+"));
    }
    Some(parts.join(","))
}

pub(super) fn common_name(name: Element<'_>) -> Option<String> {
    let attributes = name.children().ok()?.into_iter().filter_map(|part| part.children().ok());
    attributes.flatten().rev().find_map(|attribute| {
        let [oid, value] = attribute.fields().ok()?;
        text(value).filter(|_| oid.oid().is_ok_and(|oid| oid == COMMON_NAME))
    })
}

fn attribute(attribute: Element<'_>) -> Option<String> {
    let [oid, value] = attribute.fields().ok()?;
    let oid = oid.oid().ok()?;
    let keyword = KEYWORDS.iter().find(|(known, _)| *known == oid).map(|(_, keyword)| *keyword);
    if let (Some(keyword), Some(text)) = (keyword, text(value)) {
        return Some(format!("{keyword}={}", escape(&text)));
    }
    let mut spelled = format!("{}=#", keyword.unwrap_or(&oid));
    for byte in value.encoded {
        write!(spelled, "{byte:02x}").ok()?;
    }
    Some(spelled)
}

fn text(value: Element<'_>) -> Option<String> {
    match Tag::from_der(&[value.tag]).ok()? {
        Tag::Utf8String | Tag::PrintableString | Tag::Ia5String | Tag::GeneralString => {
            String::from_utf8(value.contents.to_vec()).ok()
        }
        Tag::TeletexString => Some(value.contents.iter().copied().map(char::from).collect()),
        Tag::BmpString => value.decode::<BmpString>().ok().map(|text| text.to_string()),
        _ => None,
    }
}

fn escape(text: &str) -> String {
    let blanks = [' ', '\r'];
    let inner =
        text.len() - text.trim_start_matches(blanks).len()..text.trim_end_matches(blanks).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\0' => escaped.push_str("\\00"),
            _ if ",=+<>#;\"\\".contains(c) || !inner.contains(&at) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
