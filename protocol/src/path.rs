//! The rules for a node's path.

/// The rule that a path breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// It is empty or relative.
    #[error("a path must start with /")]
    NotAbsolute,
    /// It has a doubled or a trailing slash.
    #[error("a path must not hold // or end with /")]
    EmptySegment,
    /// It has a `.` or `..` segment.
    #[error("a path must not hold a . or .. segment")]
    DotSegment,
    /// It has a control, private-use or special character, or one above U+FFFF.
    #[error("a path must not hold the character U+{:04X}", u32::from(*.0))]
    Character(char),
}

/// Checks that a node may have this path.
pub fn validate(path: &str) -> Result<(), PathError> {
    let relative = path.strip_prefix('/').ok_or(PathError::NotAbsolute)?;
    if relative.is_empty() || is_plain(path.as_bytes()) {
        return Ok(());
    }
    for segment in relative.as_bytes().split(|byte| *byte == b'/') {
        match segment {
            b"" => return Err(PathError::EmptySegment),
            b"." | b".." => return Err(PathError::DotSegment),
            _ => {}
        }
    }
    let refused = |character: &char| matches!(character, '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..);
    relative.chars().find(refused).map_or(Ok(()), |character| Err(PathError::Character(character)))
}

/// One pass that clears most paths: printable ASCII, in names that do not begin with a dot.
fn is_plain(path: &[u8]) -> bool {
    !path.ends_with(b"/")
        && path.array_windows().all(|pair| match pair {
            [_, b'0'..=b'~'] => true,
            [b'/', b'/' | b'.'] => false,
            [_, byte] => matches!(byte, b' '..=b'/'),
        })
}

/// Splits at the last slash into the parent's path and the name. `/a` gives `/` and `a`.
#[inline]
pub fn split(path: &str) -> Option<(&str, &str)> {
    let slash = path.bytes().rposition(|byte| byte == b'/')?;
    Some((&path[..slash.max(1)], &path[slash + 1..]))
}

/// The parent that [`split`] gives, or else nothing.
#[inline]
#[must_use]
pub fn parent_of(path: &str) -> &str {
    split(path).map_or("", |(parent, _)| parent)
}

/// The path of the child `name` of `parent`.
pub fn join(parent: &str, name: &str) -> String {
    [parent.strip_suffix('/').unwrap_or(parent), "/", name].concat()
}
