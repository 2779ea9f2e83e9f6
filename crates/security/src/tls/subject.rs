//! Distinguished names as text. An `x509` ACL matches by equality, so the spelling must be Java's.

use der::asn1::{AnyRef, BmpString, ObjectIdentifier, SetOfVec};
use der::oid::db::rfc4519;
use der::{Decode, EncodingRules, Tag, Tagged};
use encoding_rs::mem::decode_latin1;

/// The attributes that RFC 2253 names. Any other, an e-mail address too, is written in numbers.
const KEYWORDS: [(ObjectIdentifier, &str); 9] = [
    (rfc4519::CN, "CN"),
    (rfc4519::C, "C"),
    (rfc4519::L, "L"),
    (rfc4519::ST, "ST"),
    (rfc4519::STREET, "STREET"),
    (rfc4519::O, "O"),
    (rfc4519::OU, "OU"),
    (rfc4519::UID, "UID"),
    (rfc4519::DC, "DC"),
];

/// A type, and its value as it was encoded. `x509_cert::name` refuses a `UniversalString`.
type Attribute<'a> = (ObjectIdentifier, &'a [u8]);

pub(super) fn rfc2253(name: AnyRef<'_>) -> Option<String> {
    let join = |part: &Vec<_>| part.iter().map(spell).collect::<Vec<_>>().join("+");
    Some(parts(name).ok()?.iter().rev().map(join).collect::<Vec<_>>().join(","))
}

pub(super) fn common_name(name: AnyRef<'_>) -> Option<String> {
    let attributes = parts(name).ok()?.into_iter().flatten().rev();
    attributes.filter(|(id, _)| *id == rfc4519::CN).find_map(|(_, value)| text(value))
}

fn parts<'a>(name: AnyRef<'a>) -> der::Result<Vec<Vec<Attribute<'a>>>> {
    // As DER, the attributes of a part would be sorted.
    let parts: Vec<SetOfVec<AnyRef<'a>>> = name.decode_as_encoding(EncodingRules::Ber)?;
    let split = |attribute: &AnyRef<'a>| ObjectIdentifier::from_der_partial(attribute.value());
    parts.iter().map(|part| part.iter().map(split).collect()).collect()
}

fn spell(&(id, value): &Attribute<'_>) -> String {
    let keyword = KEYWORDS.iter().find(|(known, _)| *known == id).map(|(_, keyword)| *keyword);
    if let (Some(keyword), Some(text)) = (keyword, text(value)) {
        return format!("{keyword}={}", escape(&text));
    }
    let hex: String = value.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}=#{hex}", keyword.unwrap_or(&id.to_string()))
}

fn text(encoded: &[u8]) -> Option<String> {
    let value = AnyRef::from_der(encoded).ok()?;
    match value.tag() {
        Tag::Utf8String | Tag::PrintableString | Tag::Ia5String | Tag::GeneralString => {
            String::from_utf8(value.value().to_vec()).ok()
        }
        Tag::TeletexString => Some(decode_latin1(value.value()).into()),
        Tag::BmpString => value.decode_as::<BmpString>().ok().map(|text| text.to_string()),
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
