//! Reads a crate's source into its modules, with the names that each defines, imports and uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Item, Lit, Meta, UseTree, Visibility};

/// The names from the crate's root down, or of a path as it is written.
pub type Names = Vec<String>;

#[derive(Default)]
pub struct Module {
    pub defined: BTreeSet<String>,
    pub imported: BTreeMap<String, Names>,
    pub globs: Vec<Names>,
    /// To re-export a name is not to use it.
    pub used: BTreeSet<Names>,
}

/// Test modules are left out. One that is written inline counts as part of its file.
pub fn read_crate(root: &Path) -> BTreeMap<Names, Module> {
    let mut modules = BTreeMap::new();
    read_file(root, root.parent().expect("a file has a folder"), Vec::new(), &mut modules);
    modules
}

fn read_file(file: &Path, folder: &Path, name: Names, modules: &mut BTreeMap<Names, Module>) {
    let text = fs::read_to_string(file).unwrap_or_else(|why| panic!("{}: {why}", file.display()));
    let source = syn::parse_file(&text).unwrap_or_else(|why| panic!("{}: {why}", file.display()));
    let mut module = Module::default();
    for item in &source.items {
        match item {
            Item::Mod(child) if child.attrs.iter().any(is_for_tests) => {}
            Item::Mod(child) if child.content.is_none() => {
                let own = child.ident.to_string();
                let file = match child.attrs.iter().find_map(stated_path) {
                    Some(path) => file.with_file_name(path),
                    None if folder.join(&own).join("mod.rs").exists() => {
                        folder.join(&own).join("mod.rs")
                    }
                    None => folder.join(format!("{own}.rs")),
                };
                let folder = match file.ends_with("mod.rs") {
                    true => file.with_file_name(""),
                    false => file.with_extension(""),
                };
                read_file(&file, &folder, [name.as_slice(), &[own]].concat(), modules);
            }
            item => {
                module.defined.extend(defined_name(item));
                module.visit_item(item);
            }
        }
    }
    modules.insert(name, module);
}

impl Module {
    fn import(&mut self, tree: &UseTree, prefix: &[String], is_used: bool) {
        let extended = |name: &syn::Ident| match name == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[name.to_string()]].concat(),
        };
        let (path, alias) = match tree {
            UseTree::Path(path) => return self.import(&path.tree, &extended(&path.ident), is_used),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, prefix, is_used));
            }
            UseTree::Glob(_) => return self.globs.push(prefix.to_vec()),
            UseTree::Name(name) => (extended(&name.ident), None),
            UseTree::Rename(rename) => (extended(&rename.ident), Some(rename.rename.to_string())),
        };
        self.used.extend(is_used.then(|| path.clone()));
        self.imported.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

impl<'ast> Visit<'ast> for Module {
    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        self.import(&item.tree, &[], matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.used.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &'ast Visibility) {}
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Mod(item) => &item.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn is_for_tests(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

fn stated_path(attribute: &Attribute) -> Option<String> {
    match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
            _ => None,
        },
        _ => None,
    }
}
