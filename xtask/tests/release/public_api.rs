//! eval-core's public API, read from its source. A line that leaves the snapshot breaks an
//! embedder.

use std::collections::BTreeSet;

use syn::{Attribute, Fields, ImplItem, Item, Type, UseTree, Visibility, parse_quote};

use crate::files_in;
use crate::support::repository;

/// Hidden modules that have items named like public ones.
const HIDDEN_NAMESAKES: [&str; 2] = ["ci_health.rs", "watch.rs"];

fn items_of(path: &std::path::Path) -> Vec<Item> {
    syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap().items
}

fn is_offered(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_))
        && !attributes.contains(&parse_quote!(#[doc(hidden)]))
}

fn names_in(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => names_in(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(names_in).collect(),
        UseTree::Name(name) => vec![name.ident.to_string()],
        UseTree::Rename(_) | UseTree::Glob(_) => {
            panic!("eval-core must export each item by its own name")
        }
    }
}

/// Keeps the attributes that are part of the promise.
fn trim(attributes: &mut Vec<Attribute>) {
    attributes.retain(|attribute| {
        ["derive", "non_exhaustive"].iter().any(|name| attribute.path().is_ident(name))
    });
}

/// The item's name, and what a user sees of it.
fn surface(mut item: Item) -> Option<(String, Item)> {
    let name = match &mut item {
        Item::Fn(function) if is_offered(&function.vis, &function.attrs) => {
            (function.attrs, function.block) = (Vec::new(), parse_quote!({}));
            &function.sig.ident
        }
        Item::Struct(record) if is_offered(&record.vis, &record.attrs) => {
            trim(&mut record.attrs);
            if let Fields::Named(fields) = &mut record.fields {
                fields.named = std::mem::take(&mut fields.named)
                    .into_iter()
                    .filter(|field| is_offered(&field.vis, &field.attrs))
                    .collect();
            }
            record.fields.iter_mut().for_each(|field| field.attrs.clear());
            &record.ident
        }
        Item::Enum(choice) if is_offered(&choice.vis, &choice.attrs) => {
            trim(&mut choice.attrs);
            for variant in &mut choice.variants {
                trim(&mut variant.attrs);
                variant.fields.iter_mut().for_each(|field| field.attrs.clear());
            }
            &choice.ident
        }
        Item::Type(alias) if is_offered(&alias.vis, &alias.attrs) => {
            alias.attrs.clear();
            &alias.ident
        }
        Item::Const(constant) if is_offered(&constant.vis, &constant.attrs) => {
            constant.attrs.clear();
            &constant.ident
        }
        Item::Impl(block) => {
            block.attrs.clear();
            block.items.retain_mut(|member| {
                let ImplItem::Fn(method) = member else { return false };
                let offered = is_offered(&method.vis, &method.attrs);
                (method.attrs, method.block) = (Vec::new(), parse_quote!({}));
                offered
            });
            match &*block.self_ty {
                Type::Path(owner) if block.trait_.is_some() || !block.items.is_empty() => {
                    &owner.path.segments.last()?.ident
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((name.to_string(), item))
}

#[test]
fn the_public_api_is_the_one_that_was_reviewed() {
    let root = items_of(&repository().join("crates/eval-core/src/lib.rs"));
    let exports = root.iter().flat_map(|item| match item {
        Item::Use(export) if is_offered(&export.vis, &export.attrs) => names_in(&export.tree),
        Item::Mod(module) if is_offered(&module.vis, &module.attrs) => {
            panic!("this test does not see into `{}`", module.ident)
        }
        _ => Vec::new(),
    });
    let exported: BTreeSet<_> = exports.collect();

    let sources = ["eval-core", "eval-model"]
        .into_iter()
        .flat_map(|name| files_in(&repository().join(format!("crates/{name}/src"))));
    let public = sources
        .filter(|path| !HIDDEN_NAMESAKES.iter().any(|file| path.ends_with(file)))
        .flat_map(|path| items_of(&path))
        .filter_map(surface);
    let print = |(name, item): (String, Item)| {
        let is_impl = matches!(item, Item::Impl(_));
        (
            name,
            is_impl,
            prettyplease::unparse(&syn::File {
                shebang: None,
                attrs: Vec::new(),
                items: vec![item],
            }),
        )
    };
    let described: BTreeSet<_> =
        public.filter(|(name, _)| exported.contains(name)).map(print).collect();
    let foreign =
        exported.iter().filter(|name| !described.iter().any(|(known, ..)| known == *name));
    let text: String = foreign
        .map(|name| format!("pub use {name};\n"))
        .chain(described.iter().map(|(.., text)| text.clone()))
        .collect();
    insta::assert_snapshot!(text);
}
