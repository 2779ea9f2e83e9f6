//! Which paths are valid, and how they come apart.

use proptest::prelude::*;
use zoolet_protocol::path::{self, PathError};

use crate::seeded;

#[test]
fn each_rule_has_its_error() {
    for (paths, outcome) in [
        (&["/", "/a/b", "/...", "/.a/b.", "/a b/é"][..], Ok(())),
        (&["", "a", "a/b"], Err(PathError::NotAbsolute)),
        (&["//", "/a/", "/a//b"], Err(PathError::EmptySegment)),
        (&["/.", "/..", "/a/./b", "/a/../b"], Err(PathError::DotSegment)),
    ] {
        for path in paths {
            assert_eq!(path::validate(path), outcome, "{path:?}");
        }
    }
}

#[test]
fn the_edges_of_the_refused_characters() {
    for allowed in " ~\u{a0}\u{d7ff}\u{f900}\u{ffef}".chars() {
        assert_eq!(path::validate(&format!("/{allowed}")), Ok(()));
    }
    for refused in "\0\x1f\x7f\u{9f}\u{e000}\u{f8ff}\u{fff0}\u{ffff}\u{10000}".chars() {
        assert_eq!(path::validate(&format!("/{refused}")), Err(PathError::Character(refused)));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn split_undoes_join(parent in "/|(/[a-cé]{1,3}){1,3}", name in "[a-cé]{1,3}") {
        let joined = path::join(&parent, &name);
        prop_assert_eq!(path::validate(&joined), Ok(()));
        prop_assert_eq!(path::split(&joined), Some((&*parent, &*name)));
    }
}
