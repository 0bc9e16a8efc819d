//! No file of a crate imports, by any way round, a file that imports it.
//!
//! A file imports another when its code outside tests names an item that the other defines, by
//! whatever re-exports. A bare `mod` or `pub use` imports nothing. Method calls are not seen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

/// `a::b::C`, as its segments.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defined: BTreeSet<String>,
    /// What each `use` brings in, by its name here. A glob's name is `*`.
    uses: Vec<(String, Segments)>,
    /// Every path that its code names, local variables and other crates' items included.
    mentions: BTreeSet<Segments>,
}

/// By their paths from the crate's root.
#[derive(Default)]
struct Modules(BTreeMap<Segments, Module>);

enum Target {
    Module(Segments),
    /// An item, given by the module that defines it.
    Item(Segments),
}

impl Modules {
    fn read_file(&mut self, src: &Path, at: Segments, file: &Path) {
        let text = fs::read_to_string(src.join(file)).unwrap();
        self.read_items(src, at, file, &syn::parse_file(&text).unwrap().items);
    }

    fn read_items(&mut self, src: &Path, at: Segments, file: &Path, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items.iter().filter(|item| !is_test(item)) {
            match item {
                Item::Mod(child) => {
                    let at = [at.clone(), vec![child.ident.to_string()]].concat();
                    let stem: PathBuf = at.iter().collect();
                    match &child.content {
                        Some((_, items)) => self.read_items(src, at, file, items),
                        None if src.join(&stem).with_extension("rs").exists() => {
                            self.read_file(src, at, &stem.with_extension("rs"));
                        }
                        None => self.read_file(src, at, &stem.join("mod.rs")),
                    }
                }
                Item::Use(import) => {
                    let uses = flatten(&import.tree, Vec::new());
                    if matches!(import.vis, Visibility::Inherited) {
                        module.mentions.extend(uses.iter().map(|(_, path)| path.clone()));
                    }
                    module.uses.extend(uses);
                }
                _ => {
                    module.defined.extend(name_of(item));
                    module.mentions.extend(paths_in(item.to_token_stream()));
                }
            }
        }
        self.0.insert(at, module);
    }

    /// `None` for what is not this crate's. `depth` ends a `use` that seems to name itself.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Target> {
        let mut at = from.to_vec();
        for (position, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => at.clear(),
                "self" => {}
                "super" => drop(at.pop()),
                _ => match self.look_up(&at, name, position + 1 == path.len(), depth) {
                    Some(Target::Module(module)) => at = module,
                    item => return item,
                },
            }
        }
        Some(Target::Module(at))
    }

    /// A function may share its module's name, so only a path's last segment prefers the item.
    fn look_up(&self, at: &[String], name: &str, is_last: bool, depth: usize) -> Option<Target> {
        let (module, depth) = (&self.0[at], depth.checked_sub(1)?);
        let child = [at, &[name.to_owned()]].concat();
        let child = self.0.contains_key(&child).then_some(Target::Module(child));
        if child.is_some() && !is_last {
            return child;
        }
        let may_be_item = is_last || name.starts_with(char::is_uppercase);
        if may_be_item && module.defined.contains(name) {
            return Some(Target::Item(at.to_vec()));
        }
        let used_as = |wanted| {
            let uses = module.uses.iter().filter(move |(name, _)| name == wanted);
            uses.filter_map(|(_, path)| self.resolve(at, path, depth))
        };
        let globbed = |target| match target {
            Target::Module(other) => self.look_up(&other, name, is_last, depth),
            Target::Item(_) => None,
        };
        used_as(name)
            .find(|target| may_be_item || matches!(target, Target::Module(_)))
            .or(child)
            .or_else(|| used_as("*").find_map(globbed))
    }

    fn imports(&self) -> Imports<'_> {
        let mut imports = Imports::new();
        for (at, module) in &self.0 {
            let imported = imports.entry(&module.file).or_default();
            for path in &module.mentions {
                if let Some(Target::Item(home)) = self.resolve(at, path, 8)
                    && self.0[&home].file != module.file
                {
                    imported.entry(&self.0[&home].file).or_insert_with(|| path.join("::"));
                }
            }
        }
        imports
    }
}

fn is_test(item: &Item) -> bool {
    let tokens = item.to_token_stream().into_iter();
    let mut attributes = tokens.take_while(|token| !matches!(token, TokenTree::Ident(_)));
    attributes.any(|token| token.to_string().replace(' ', "") == "[cfg(test)]")
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn flatten(tree: &UseTree, prefix: Segments) -> Vec<(String, Segments)> {
    let with = |name: &syn::Ident| [prefix.clone(), vec![name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, with(&path.ident)),
        UseTree::Name(leaf) if leaf.ident == "self" => {
            vec![(prefix[prefix.len() - 1].clone(), with(&leaf.ident))]
        }
        UseTree::Name(leaf) => vec![(leaf.ident.to_string(), with(&leaf.ident))],
        UseTree::Rename(leaf) => vec![(leaf.rename.to_string(), with(&leaf.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), prefix)],
        UseTree::Group(group) => {
            group.items.iter().flat_map(|tree| flatten(tree, prefix.clone())).collect()
        }
    }
}

/// Read from tokens, because a syntax tree hides the arguments of macros.
fn paths_in(tokens: TokenStream) -> Vec<Segments> {
    let (mut paths, mut path, mut punctuation) = (Vec::new(), Vec::new(), String::new());
    for token in tokens {
        let continues = punctuation == "::";
        let is_member = punctuation.ends_with('.') && !punctuation.ends_with("..");
        match token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Ident(name) if continues => path.push(name.to_string()),
            TokenTree::Ident(name) if !is_member => {
                paths.push(std::mem::replace(&mut path, vec![name.to_string()]));
            }
            // The braces of a `use` inside a function.
            TokenTree::Group(group) if continues => {
                let leaves = paths_in(group.stream()).into_iter();
                paths.extend(leaves.map(|leaf| [path.clone(), leaf].concat()));
            }
            TokenTree::Group(group) => paths.extend(paths_in(group.stream())),
            _ => {}
        }
        punctuation.clear();
    }
    paths.push(path);
    paths
}

/// For each file, the files that it imports, each with one path that does so.
type Imports<'a> = BTreeMap<&'a Path, BTreeMap<&'a Path, String>>;

fn shortest_circle<'a>(imports: &Imports<'a>, start: &'a Path) -> Option<Vec<&'a Path>> {
    let (mut ways, mut reached) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for &next in imports[way[way.len() - 1]].keys() {
            if next == start {
                return Some(way);
            }
            if reached.insert(next) {
                ways.push_back([&way[..], &[next]].concat());
            }
        }
    }
    None
}

/// The shortest circle through each file of a library, as `a.rs (b::B) → b.rs (a::A) → a.rs`.
fn circles(src: &Path) -> BTreeSet<String> {
    let mut modules = Modules::default();
    modules.read_file(src, Vec::new(), Path::new("lib.rs"));
    let imports = modules.imports();
    let describe = |mut circle: Vec<&Path>| {
        let first = (0..circle.len()).min_by_key(|&position| circle[position]).unwrap();
        circle.rotate_left(first);
        let steps = circle.iter().zip(circle.iter().cycle().skip(1));
        let steps =
            steps.map(|(from, to)| format!("{} ({}) → ", from.display(), imports[from][to]));
        format!("{}{}", steps.collect::<String>(), circle[0].display())
    };
    imports.keys().filter_map(|file| shortest_circle(&imports, file)).map(describe).collect()
}

fn circles_in_workspace(root: &Path) -> Vec<String> {
    let crates = fs::read_dir(root.join("crates")).unwrap().map(|child| child.unwrap().path());
    let mut found = Vec::new();
    for folder in crates.chain([root.join("xtask")]) {
        let name = folder.file_name().unwrap().display();
        found.extend(circles(&folder.join("src")).iter().map(|circle| format!("{name}: {circle}")));
    }
    found.sort();
    found
}

#[test]
fn no_crate_has_an_import_circle() {
    let found = circles_in_workspace(crate::support::repository());
    assert!(found.is_empty(), "move what these files share down:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_seen_however_it_is_spelt() {
    let found = |lib: &str, a: &str, b: &str| {
        let src = tempfile::tempdir().unwrap();
        fs::create_dir(src.path().join("b")).unwrap();
        let lib = format!("mod a; mod b; pub use a::*; pub use b::B as Renamed; {lib}");
        let (a, b) = (format!("pub struct A; {a}"), format!("pub struct B; {b}"));
        for (file, text) in [("lib.rs", lib), ("a.rs", a), ("b/mod.rs", b)] {
            fs::write(src.path().join(file), text).unwrap();
        }
        Vec::from_iter(circles(src.path())).join("\n")
    };
    assert_eq!(
        found("", "use crate::Renamed;", "fn f() { vec![super::A]; }"),
        "a.rs (crate::Renamed) → b/mod.rs (super::A) → a.rs"
    );
    assert_eq!(
        found("", "use crate::b; type T = b::B;", "fn f() { use crate::a::{A}; }"),
        "a.rs (b::B) → b/mod.rs (crate::a::A) → a.rs"
    );
    assert_eq!(
        found("pub struct Parent(A);", "use crate::Parent;", ""),
        "a.rs (crate::Parent) → lib.rs (A) → a.rs"
    );
    assert_eq!(found("pub struct Parent;", "use crate::Parent;", "use crate::A;"), "");
    assert_eq!(found("", "use crate::b::B;", "#[cfg(test)] mod tests { use crate::A; }"), "");
}
