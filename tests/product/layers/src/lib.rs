//! Finds modules that depend on each other in a circle. Cargo does as much for crates.
//!
//! A module depends on the one that defines a name that it uses, whoever re-exports that name.
//! Among a module's own file and its children, each taken with all that is below it, no
//! dependencies may lead back to where they began.

mod modules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use modules::{Module, Names, read_crate};

/// How many imports a name is followed through.
const HOPS_MAX: usize = 8;

/// Each dependency that is part of a circle, in the crate whose root is the file `root`.
pub fn circles(root: &Path) -> Vec<String> {
    let modules = read_crate(root);
    let mut edges: BTreeMap<(Names, Names), BTreeSet<String>> = BTreeMap::new();
    for (user, module) in &modules {
        for path in &module.used {
            let Some((owner, name)) = resolve(&modules, user, path, HOPS_MAX) else { continue };
            let shared = user.iter().zip(&owner).take_while(|(a, b)| a == b).count();
            let sibling = |names: &Names| names.iter().take(shared + 1).cloned().collect();
            if *user != owner && !name.is_empty() {
                let reason = format!("{} uses {name}", show(user));
                edges.entry((sibling(user), sibling(&owner))).or_default().insert(reason);
            }
        }
    }
    let level = |(from, to): &(Names, Names)| {
        from.iter().zip(to).take_while(|(a, b)| a == b).map(|(a, _)| a.clone()).collect::<Names>()
    };
    let leads_back = |edge: &(Names, Names)| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![&edge.1]);
        while let Some(from) = next.pop() {
            let onward = edges.keys().filter(|it| it.0 == *from && level(it) == level(edge));
            next.extend(onward.map(|(_, to)| to).filter(|to| reached.insert(*to)));
        }
        reached.contains(&edge.0)
    };
    let describe = |((from, to), reasons): (&(Names, Names), &BTreeSet<String>)| {
        format!("{} -> {}: {}", show(from), show(to), Vec::from_iter(reasons.clone()).join(", "))
    };
    edges.iter().filter(|(edge, _)| leads_back(edge)).map(describe).collect()
}

/// The module that defines what `path` names inside `scope`, and its name there, which is empty
/// for the module itself. `None` for a local, or a name of another crate.
fn resolve(
    modules: &BTreeMap<Names, Module>,
    scope: &[String],
    path: &[String],
    hops: usize,
) -> Option<(Names, String)> {
    let Some((first, rest)) = path.split_first() else {
        return Some((scope.to_vec(), String::new()));
    };
    let (module, child) = (modules.get(scope)?, [scope, &path[..1]].concat());
    let through = |prefix: &[String], rest: &[String]| {
        resolve(modules, scope, &[prefix, rest].concat(), hops.checked_sub(1)?)
    };
    let is_item = module.defined.contains(first);
    match first.as_str() {
        "crate" => resolve(modules, &[], rest, hops),
        "self" => resolve(modules, scope, rest, hops),
        "super" => resolve(modules, scope.split_last()?.1, rest, hops),
        _ if modules.contains_key(&child) && !(is_item && rest.is_empty()) => {
            resolve(modules, &child, rest, hops)
        }
        _ if is_item => Some((scope.to_vec(), first.clone())),
        _ => match module.imported.get(first) {
            Some(import) => through(import, rest),
            None => {
                let mut others = module.globs.iter().filter(|glob| glob[0] != *first);
                others.find_map(|glob| through(glob, path))
            }
        },
    }
}

fn show(module: &[String]) -> String {
    if module.is_empty() { "crate".into() } else { module.join("::") }
}
