//! Reads a crate's files for what each module defines, imports and mentions.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{
    Attribute, Item, ItemMod, UseTree, Visibility,
    visit::{self, Visit},
};

use crate::modules::{Binding, Mention, Module, ModuleId, Modules, ROOT, Target};

pub fn read_crate(root: &Path) -> Result<Modules> {
    let mut modules = Modules::default();
    let module = Module { file: root.to_owned(), ..Module::default() };
    add_module(&mut modules, module, &parse(root)?, &root.with_file_name(""))?;
    Ok(modules)
}

fn parse(file: &Path) -> Result<Vec<Item>> {
    let reading = || format!("reading {}", file.display());
    let text = fs::read_to_string(file).with_context(reading)?;
    Ok(syn::parse_file(&text).with_context(reading)?.items)
}

/// The files of its children are in `folder`.
fn add_module(modules: &mut Modules, module: Module, items: &[Item], folder: &Path) -> Result<ModuleId> {
    let id = modules.0.len();
    modules.0.push(module);
    for item in items.iter().filter(|item| !has_attribute(item, is_cfg_test)) {
        if let Item::Mod(child) = item {
            add_child(modules, id, child, folder)?;
            continue;
        }
        if let Some((name, target)) = definition(item, id) {
            let is_exported_macro = has_attribute(item, |attribute| attribute.path().is_ident("macro_export"));
            let scope = if is_exported_macro { ROOT } else { id };
            modules.0[scope].names.push((name.to_string(), Binding::Defined(target)));
        }
        Reader { module: &mut modules.0[id], variables: HashSet::new() }.visit_item(item);
    }
    Ok(id)
}

fn add_child(modules: &mut Modules, parent: ModuleId, child: &ItemMod, folder: &Path) -> Result<()> {
    let name = child.ident.to_string();
    let folder = folder.join(&name);
    let module = |file: PathBuf| Module { file, parent: Some(parent), ..Module::default() };
    let id = match &child.content {
        Some((_, items)) => add_module(modules, module(modules.0[parent].file.clone()), items, &folder)?,
        None => {
            let beside = folder.with_extension("rs");
            let file = if beside.exists() { beside } else { folder.join("mod.rs") };
            add_module(modules, module(file.clone()), &parse(&file)?, &folder)?
        }
    };
    modules.0[parent].names.push((name, Binding::Defined(Target::Module(id))));
    Ok(())
}

fn definition(item: &Item, module: ModuleId) -> Option<(&Ident, Target)> {
    Some(match item {
        Item::Enum(item) => (&item.ident, Target::TypeIn(module)),
        Item::Struct(item) => (&item.ident, Target::TypeIn(module)),
        Item::Trait(item) => (&item.ident, Target::TypeIn(module)),
        Item::Type(item) => (&item.ident, Target::TypeIn(module)),
        Item::Union(item) => (&item.ident, Target::TypeIn(module)),
        Item::Const(item) => (&item.ident, Target::ValueIn(module)),
        Item::Fn(item) => (&item.sig.ident, Target::ValueIn(module)),
        Item::Macro(item) => (item.ident.as_ref()?, Target::ValueIn(module)),
        Item::Static(item) => (&item.ident, Target::ValueIn(module)),
        _ => return None,
    })
}

fn has_attribute(item: &Item, is_wanted: impl Fn(&Attribute) -> bool) -> bool {
    let attributes = match item {
        Item::Const(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(is_wanted)
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<Ident>().is_ok_and(|condition| condition == "test")
}

/// Reads one item. A `use` inside a function is taken as the whole module's.
struct Reader<'a> {
    module: &'a mut Module,
    /// Those of the function so far. They hide items of the same name.
    variables: HashSet<String>,
}

impl Reader<'_> {
    fn mention(&mut self, path: Vec<String>, line: usize) {
        let is_variable = matches!(&path[..], [name] if self.variables.contains(name));
        if !is_variable {
            self.module.mentions.push(Mention { path, line });
        }
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Vec<String>, is_reexport: bool) {
        let (name, bound_as) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(&step.tree, path, is_reexport);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(tree, path.clone(), is_reexport));
            }
            UseTree::Glob(_) => return self.module.globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        if !is_reexport {
            self.mention(path.clone(), name.span().start().line);
        }
        if let Some(bound_as) = bound_as.or(path.last().cloned()) {
            self.module.names.push((bound_as, Binding::Imported(path)));
        }
    }

    /// A macro's input has no grammar, so whatever looks like a path is taken as one.
    fn read_tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_mark = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) => self.read_tokens(group.stream()),
                TokenTree::Ident(start) => {
                    let mut path = vec![start.to_string()];
                    while let [one, two, TokenTree::Ident(next), after @ ..] = rest
                        && is_mark(one, ':')
                        && is_mark(two, ':')
                    {
                        path.push(next.to_string());
                        rest = after;
                    }
                    self.mention(path, start.span().start().line);
                }
                // A field or a method follows a dot, and anything may follow two.
                dot if is_mark(dot, '.') => rest = rest.get(1..).unwrap_or_default(),
                _ => {}
            }
        }
    }

    /// Serde's attributes name functions and modules in strings.
    fn read_strings(&mut self, tokens: TokenStream) {
        for token in tokens {
            let path = syn::parse2::<syn::LitStr>(token.into()).and_then(|text| text.parse::<syn::Path>());
            if let Some(mut path) = path.ok().filter(|path| path.segments.len() > 1) {
                self.visit_path(&path);
                // If it is a module, serde calls this function of it.
                path.segments.push(Ident::new("serialize", path.segments[0].ident.span()).into());
                self.visit_path(&path);
            }
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.read_use(&item.tree, Vec::new(), !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|segment| segment.ident.to_string());
        if path.leading_colon.is_none() {
            self.mention(names.collect(), path.segments[0].ident.span().start().line);
        }
        visit::visit_path(self, path);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.variables.clear();
        if !function.attrs.iter().any(is_cfg_test) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    /// The value is read before the pattern binds its names.
    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(value) = &local.init {
            self.visit_local_init(value);
        }
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        if name.starts_with(char::is_uppercase) {
            self.mention(vec![name], pattern.ident.span().start().line);
        } else {
            self.variables.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(call.tokens.clone());
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let Ok(list) = attribute.meta.require_list() {
            self.read_strings(list.tokens.clone());
        }
    }
}
