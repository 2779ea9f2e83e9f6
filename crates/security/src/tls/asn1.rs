//! Splits ASN.1 into its elements.
//!
//! Names and signatures are compared by their exact bytes, and some tools write PKCS #12 with
//! indefinite lengths. So an element keeps its bytes, and may be in BER as well as in DER.

use der::Decode;
use der::oid::ObjectIdentifier;

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const SEQUENCE: u8 = 0x30;
const BIT_STRING: u8 = 0x03;
const CONSTRUCTED: u8 = 0x20;
const END_OF_CONTENTS: &[u8] = &[0, 0];
/// Bounds the recursion over elements of indefinite length.
const DEPTH_MAX: usize = 32;

/// The tag of `[number] EXPLICIT`.
pub(super) const fn explicit(number: u8) -> u8 {
    0xa0 | number
}

#[derive(Debug, thiserror::Error)]
#[error("its ASN.1 is malformed")]
pub(super) struct Malformed;

#[derive(Clone, Copy, Debug)]
pub(super) struct Element<'a> {
    pub tag: u8,
    pub contents: &'a [u8],
    /// The tag, the length and the contents, as they were written.
    pub encoded: &'a [u8],
}

impl<'a> Element<'a> {
    /// The element at the start of `bytes`.
    pub fn first(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::read(bytes, 0).ok_or(Malformed)
    }

    /// The element that fills `bytes`.
    pub fn only(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::read(bytes, 0).filter(|element| element.encoded.len() == bytes.len()).ok_or(Malformed)
    }

    fn read(bytes: &'a [u8], depth: usize) -> Option<Self> {
        let (&[tag, length], mut rest) = bytes.split_first_chunk()?;
        let contents = match length {
            ..0x80 => rest.split_off(..usize::from(length))?,
            0x80 if tag & CONSTRUCTED != 0 && depth < DEPTH_MAX => {
                let start = rest;
                while !rest.starts_with(END_OF_CONTENTS) {
                    rest = &rest[Self::read(rest, depth + 1)?.encoded.len()..];
                }
                let contents = &start[..start.len() - rest.len()];
                rest = &rest[END_OF_CONTENTS.len()..];
                contents
            }
            0x81..=0x84 => {
                let digits = rest.split_off(..usize::from(length - 0x80))?;
                rest.split_off(
                    ..digits.iter().fold(0, |sum, &digit| sum << 8 | usize::from(digit)),
                )?
            }
            _ => return None,
        };
        Some(Self { tag, contents, encoded: &bytes[..bytes.len() - rest.len()] })
    }

    pub fn children(self) -> Result<Vec<Self>, Malformed> {
        if self.tag & CONSTRUCTED == 0 {
            return Err(Malformed);
        }
        let (mut rest, mut children) = (self.contents, Vec::new());
        while !rest.is_empty() {
            let child = Self::first(rest)?;
            rest = &rest[child.encoded.len()..];
            children.push(child);
        }
        Ok(children)
    }

    /// The first `N` children. There may be more.
    pub fn fields<const N: usize>(self) -> Result<[Self; N], Malformed> {
        self.children()?.first_chunk().copied().ok_or(Malformed)
    }

    /// What an explicit tag wraps.
    pub fn inner(self) -> Result<Self, Malformed> {
        self.fields().map(|[inner]| inner)
    }

    pub fn decode<T: Decode<'a>>(self) -> Result<T, Malformed> {
        T::from_der(self.encoded).map_err(|_| Malformed)
    }

    /// An object identifier in dotted form.
    pub fn oid(self) -> Result<String, Malformed> {
        self.decode::<ObjectIdentifier>().map(|oid| oid.to_string())
    }

    /// A bit string of whole bytes.
    pub fn bits(self) -> Result<&'a [u8], Malformed> {
        self.contents.strip_prefix(&[0]).filter(|_| self.tag == BIT_STRING).ok_or(Malformed)
    }

    /// An octet string, which BER allows to come in pieces.
    pub fn octets(self) -> Result<Vec<u8>, Malformed> {
        let (mut octets, mut pending) = (Vec::new(), vec![self]);
        while let Some(piece) = pending.pop() {
            match piece.tag & CONSTRUCTED {
                0 => octets.extend(piece.contents),
                _ => pending.extend(piece.children()?.into_iter().rev()),
            }
        }
        Ok(octets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_may_come_in_pieces_and_without_a_length() {
        let string = Element::only(b"\x24\x80\x04\x01a\x24\x80\x04\x81\x02bc\0\0\0\0").unwrap();
        assert_eq!(string.octets().unwrap(), b"abc");
    }

    #[test]
    fn a_length_past_the_end_and_endless_nesting_are_malformed() {
        for bytes in [&b"\x04\x02a"[..], b"\x04\x84\xff\xff\xff\xff", &b"\x30\x80".repeat(100_000)]
        {
            assert!(Element::first(bytes).is_err());
        }
    }
}
