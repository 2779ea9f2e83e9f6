//! Jute, ZooKeeper's serialization: big-endian numbers and length-prefixed everything else.

use std::borrow::Cow;

use crate::OpCode;

/// A string, or null. Invalid UTF-8 reads as U+FFFD, as it does in Java.
pub type Str<'a> = Option<Cow<'a, str>>;
/// A byte buffer, or null.
pub type Buf<'a> = Option<Cow<'a, [u8]>>;
/// A vector, or null.
pub type List<T> = Option<Vec<T>>;

const NULL_LENGTH: i32 = -1;

/// Why bytes are not the record they should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// A field reaches past the end of the input.
    #[error("a field needs {needed} bytes, but only {left} are left")]
    Truncated {
        /// The least the field takes.
        needed: usize,
        /// What the input still holds.
        left: usize,
    },
    /// A length is negative where that does not mean null.
    #[error("{0} is not a valid length")]
    NegativeLength(i32),
    /// No record is known for the opcode in this place.
    #[error("opcode {0} is not allowed here")]
    UnexpectedOp(OpCode),
}

/// A cursor over jute bytes.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// Decodes the next value.
    #[inline]
    pub fn read<T: Decode<'a>>(&mut self) -> Result<T, DecodeError> {
        T::decode(self)
    }

    /// The bytes not read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(self.truncated(N))?;
        self.rest = rest;
        Ok(*array)
    }

    #[inline]
    fn prefixed(&mut self) -> Result<Option<&'a [u8]>, DecodeError> {
        let length: i32 = self.read()?;
        if length == NULL_LENGTH {
            return Ok(None);
        }
        let length = usize::try_from(length).map_err(|_| DecodeError::NegativeLength(length))?;
        let (bytes, rest) = self.rest.split_at_checked(length).ok_or(self.truncated(length))?;
        self.rest = rest;
        Ok(Some(bytes))
    }

    #[inline]
    fn truncated(&self, needed: usize) -> DecodeError {
        DecodeError::Truncated { needed, left: self.rest.len() }
    }
}

/// A value that can be read from jute bytes, and may borrow from them.
pub trait Decode<'a>: Sized {
    /// Reads one value and moves `reader` past it.
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError>;
}

/// A value that can be written as jute bytes.
pub trait Encode {
    /// Appends the value to `out`.
    fn encode(&self, out: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Decode<'_> for $number {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                reader.array().map(Self::from_be_bytes)
            }
        }

        impl Encode for $number {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }
        }
    )*};
}
numbers!(i32, i64);

impl Decode<'_> for bool {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.array().map(|[byte]| byte != 0)
    }
}

impl Encode for bool {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
}

impl<'a> Decode<'a> for Buf<'a> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        Ok(reader.prefixed()?.map(Cow::Borrowed))
    }
}

impl<'a> Decode<'a> for Str<'a> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        Ok(reader
            .prefixed()?
            .map(|bytes| str::from_utf8(bytes).map_or_else(|_| mend(bytes).into(), Cow::Borrowed)))
    }
}

/// Java differs from Rust in one thing: an encoded surrogate is one error, not one for each byte.
#[cold]
fn mend(bytes: &[u8]) -> String {
    let mut mended = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    loop {
        let (byte, tail) = match rest {
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, tail @ ..] | [0xed, 0xa0..=0xbf, tail @ ..] => {
                (0xff, tail)
            }
            [byte, tail @ ..] => (*byte, tail),
            [] => return String::from_utf8_lossy(&mended).into_owned(),
        };
        mended.push(byte);
        rest = tail;
    }
}

/// As in Java, a count below -1 reads as an empty vector.
impl<'a, T: Decode<'a>> Decode<'a> for List<T> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let count = match reader.read()? {
            NULL_LENGTH => return Ok(None),
            count => usize::try_from(count).unwrap_or(0),
        };
        if count > reader.rest.len() {
            return Err(reader.truncated(count));
        }
        // The vector grows with the items that are really there, not with the count.
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(reader.read()?);
        }
        Ok(Some(items))
    }
}

/// Writes a length. No peer accepts 2 GiB, so a saturated one is refused like the true one.
#[inline]
pub(crate) fn wire_length(length: usize) -> i32 {
    i32::try_from(length).unwrap_or(i32::MAX)
}

impl Encode for [u8] {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        wire_length(self.len()).encode(out);
        out.extend_from_slice(self);
    }
}

impl Encode for str {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_bytes().encode(out);
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        wire_length(self.len()).encode(out);
        for item in self {
            item.encode(out);
        }
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_slice().encode(out);
    }
}

/// `None` is the null of strings, buffers and vectors.
impl<T: Encode> Encode for Option<T> {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.encode(out),
            None => NULL_LENGTH.encode(out),
        }
    }
}

impl<T: Encode + ToOwned + ?Sized> Encode for Cow<'_, T> {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

/// One value after the other, such as a header and a body.
impl<A: Encode, B: Encode> Encode for (A, B) {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
        self.1.encode(out);
    }
}

/// Declares a struct whose wire form is its fields in order. One that is marked `@numbers` holds
/// nothing else, so it has a fixed size, and is appended in one piece.
macro_rules! record {
    (@encode $out:ident; $($value:expr, $type:ty;)*) => {
        $($crate::Encode::encode(&$value, $out);)*
    };
    (@encode numbers $out:ident; $($value:expr, $type:ty;)*) => {
        let (mut bytes, mut end) = ([0; 0 $(+ size_of::<$type>())*], 0);
        $(
            end += size_of::<$type>();
            bytes[end - size_of::<$type>()..end].copy_from_slice(&$value.to_be_bytes());
        )*
        $out.extend_from_slice(&bytes);
    };
    (
        $(@$mark:ident)?
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        $visibility struct $name $(<$life>)? {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl<'a> $crate::Decode<'a> for $name $(<$life>)? {
            #[inline]
            fn decode(reader: &mut $crate::Reader<'a>) -> Result<Self, $crate::DecodeError> {
                Ok(Self { $($field: reader.read()?,)* })
            }
        }

        impl $(<$life>)? $crate::Encode for $name $(<$life>)? {
            #[inline(always)]
            fn encode(&self, out: &mut Vec<u8>) {
                $crate::jute::record!(@encode $($mark)? out; $(self.$field, $type;)*);
            }
        }
    };
}
pub(crate) use record;

/// Declares a number with a meaning of its own, so that it cannot be swapped with another.
macro_rules! newtype {
    ($(#[$meta:meta])* $name:ident($number:ty)) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub $number);

        impl $name {
            #[allow(dead_code, reason = "only the fields of a record of numbers need it")]
            #[inline]
            pub(crate) fn to_be_bytes(self) -> [u8; size_of::<$number>()] {
                self.0.to_be_bytes()
            }
        }

        impl $crate::Decode<'_> for $name {
            #[inline]
            fn decode(reader: &mut $crate::Reader<'_>) -> Result<Self, $crate::DecodeError> {
                reader.read().map(Self)
            }
        }

        impl $crate::Encode for $name {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                $crate::Encode::encode(&self.0, out);
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use newtype;
