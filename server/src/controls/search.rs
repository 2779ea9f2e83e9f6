//! Finding nodes by a part of their path.

use std::collections::BinaryHeap;

use serde::Serialize;

use super::Controls;
use super::nodes::{PATH_BYTES_MAX, check_limit};
use crate::error::ControlError;

/// What a search has found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Matches {
    /// The best first. The route sorts them as text unless it is asked to rank them.
    pub paths: Vec<String>,
    /// False if the search stopped at a limit, so that there may be more.
    pub complete: bool,
}

/// How well a path fits, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    WholePath,
    /// The text is the node's name, or its last few names.
    WholeName,
    PartOfName,
    /// Only a node above it has the text.
    Ancestor,
}

impl Controls {
    /// Finds the paths that hold `text`, in any letter case, and returns the `limit` that fit best:
    /// first the path that is the text, then the nodes that have it as their name, those that have
    /// it in their name, and the nodes below those. It looks through 64 MiB of paths at most.
    ///
    /// # Errors
    ///
    /// If `limit` is over 100,000.
    pub fn search(&self, text: &str, limit: usize) -> Result<Matches, ControlError> {
        check_limit(limit)?;
        let tree = self.engine.lock().state().tree().clone();
        let lower = text.to_lowercase();
        // The walk may give up before it comes to the exact match.
        let exact = (text.starts_with('/') && tree.get(text).is_some()).then_some(text);
        let mut best = BinaryHeap::new();
        let mut count = 0;
        let mut offer = |fit, path: &str| {
            count += 1;
            best.push((fit, path.to_owned()));
            if best.len() > limit {
                best.pop();
            }
        };
        if let Some(path) = exact {
            offer(Fit::WholePath, path);
        }
        let mut bytes_left = PATH_BYTES_MAX;
        let walked = tree.try_walk("/", |path, _| {
            bytes_left = bytes_left.checked_sub(path.len()).ok_or(())?;
            if let Some(fit) = fit(&path.to_lowercase(), &lower).filter(|_| Some(path) != exact) {
                offer(fit, path);
            }
            Ok::<_, ()>(())
        });
        let paths = best.into_sorted_vec().into_iter().map(|(_, path)| path).collect();
        Ok(Matches { paths, complete: walked.is_ok() && count <= limit })
    }
}

fn fit(path: &str, text: &str) -> Option<Fit> {
    let start = path.rfind(text)?;
    let (before, after) = (&path[..start], &path[start + text.len()..]);
    let begins_a_name = text.starts_with('/') || before.ends_with('/');
    Some(match (before, after) {
        ("", "") => Fit::WholePath,
        (_, "") if begins_a_name => Fit::WholeName,
        _ if after.contains('/') => Fit::Ancestor,
        _ => Fit::PartOfName,
    })
}
