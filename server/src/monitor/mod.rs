//! The four-letter words. So far none is known.

pub(crate) fn four_letter(_: &crate::engine::Engine, _: &str) -> Option<String> {
    None
}
