//! The items of the given files, by module.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, Expr, Ident, ImplItem, Item, ItemType, Meta, Type, UseTree};

use super::Result;
use crate::model::{self, Definition};
use crate::{Error, opaque};

const MAX_FILE: u64 = 16 << 20;
const MAX_BRACKETS: usize = 128;

#[derive(Default)]
pub(super) struct Index {
    pub(super) files: Vec<File>,
    pub(super) modules: Vec<Module>,
    pub(super) messages: Vec<(Scope, Definition)>,
    pub(super) aliases: Vec<(Scope, ItemType)>,
    pub(super) constants: Vec<Constant>,
}

pub(super) struct File {
    pub(super) path: PathBuf,
    /// The name of its module and of its outputs.
    pub(super) stem: String,
    pub(super) module: usize,
}

#[derive(Default)]
pub(super) struct Module {
    pub(super) file: usize,
    pub(super) parent: Option<usize>,
    /// Several items have one name under `cfg`. Associated constants and variants are `Type::NAME`.
    pub(super) items: HashMap<String, Vec<Target>>,
    pub(super) imports: HashMap<String, Vec<Vec<String>>>,
    pub(super) glob_paths: Vec<Vec<String>>,
    pub(super) globs: Vec<Target>,
}

/// Where something was written.
#[derive(Clone, PartialEq)]
pub(super) struct Scope {
    pub(super) module: usize,
    /// The name of `Self`.
    pub(super) this: Option<String>,
}

/// What a path leads to.
#[derive(Clone, PartialEq)]
pub(super) enum Target {
    Module(usize),
    /// A struct or an enum, with the index of its definition if it is a message.
    Type(Scope, Option<usize>),
    Alias(usize),
    Constant(usize),
    /// The crate around the given files.
    Crate,
    /// Something in none of the given files.
    Outside(Vec<String>),
    Ambiguous,
}

/// A `const`, or the discriminant of a variant: `base + step`.
pub(super) struct Constant {
    pub(super) scope: Scope,
    pub(super) ty: Option<Type>,
    pub(super) base: Option<Expr>,
    pub(super) step: i128,
}

pub(super) fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

impl Index {
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut index = Self::default();
        for path in paths {
            let (text, stem) = (read_text(path)?, stem(path)?);
            if let Some(other) = index.files.iter().find(|file| file.stem == stem) {
                let (first, second) = (other.path.display(), path.display());
                return Err(Error::Inputs(format!(
                    "{first} and {second} would both be written as `{stem}`"
                )));
            }
            let module = index.add_module(index.files.len(), None);
            index.files.push(File {
                path: path.clone(),
                stem,
                module,
            });
            parse(&text)
                .and_then(|file| index.add_items(module, file.items))
                .map_err(|error| Error::at(path, error.span(), error))?;
        }
        index.resolve_globs();
        Ok(index)
    }

    pub(super) fn file_of(&self, scope: &Scope) -> &File {
        &self.files[self.modules[scope.module].file]
    }

    fn add_module(&mut self, file: usize, parent: Option<usize>) -> usize {
        self.modules.push(Module {
            file,
            parent,
            ..Module::default()
        });
        self.modules.len() - 1
    }

    fn define(&mut self, module: usize, name: String, target: Target) {
        self.modules[module]
            .items
            .entry(name)
            .or_default()
            .push(target);
    }

    fn add_items(&mut self, module: usize, items: Vec<Item>) -> syn::Result<()> {
        let scope = Scope { module, this: None };
        for item in items {
            match item {
                Item::Struct(item) => self.add_type(module, item.into())?,
                Item::Enum(item) => self.add_type(module, item.into())?,
                Item::Union(item) => self.add_type(module, item.into())?,
                Item::Type(item) => {
                    self.define(
                        module,
                        name_of(&item.ident),
                        Target::Alias(self.aliases.len()),
                    );
                    self.aliases.push((scope.clone(), item));
                }
                Item::Const(item) => {
                    let constant = Constant {
                        scope: scope.clone(),
                        ty: Some(*item.ty),
                        base: Some(*item.expr),
                        step: 0,
                    };
                    self.add_constant(name_of(&item.ident), constant);
                }
                Item::Impl(item) if item.trait_.is_none() => self.add_impl(module, item),
                Item::Use(item) => self.modules[module].add_use(Vec::new(), &item.tree),
                Item::Mod(item) if !item.attrs.iter().any(is_cfg_test) => {
                    if let Some((_, items)) = item.content {
                        let child = self.add_module(self.modules[module].file, Some(module));
                        self.define(module, name_of(&item.ident), Target::Module(child));
                        self.add_items(child, items)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_type(&mut self, module: usize, item: DeriveInput) -> syn::Result<()> {
        let name = name_of(&item.ident);
        let scope = Scope {
            module,
            this: Some(name.clone()),
        };
        let mut message = None;
        if let Some(options) = message_options(&item.attrs)?
            && opaque::language(options.clone(), &item)?.is_none()
        {
            message = Some(self.messages.len());
            self.messages
                .push((scope.clone(), Definition::parse(options, &item)?));
        }
        if let syn::Data::Enum(data) = &item.data {
            // An enum that is no message may have what the model refuses; it then has no constants.
            for model::Variant {
                name, base, step, ..
            } in model::variants(data).unwrap_or_default()
            {
                self.add_constant(
                    name,
                    Constant {
                        scope: scope.clone(),
                        ty: None,
                        base,
                        step,
                    },
                );
            }
        }
        self.define(module, name, Target::Type(scope, message));
        Ok(())
    }

    fn add_impl(&mut self, module: usize, item: syn::ItemImpl) {
        let Type::Path(owner) = &*item.self_ty else {
            return;
        };
        let Some(owner) = owner.path.get_ident() else {
            return;
        };
        for item in item.items {
            if let ImplItem::Const(item) = item {
                let scope = Scope {
                    module,
                    this: Some(name_of(owner)),
                };
                self.add_constant(
                    name_of(&item.ident),
                    Constant {
                        scope,
                        ty: Some(item.ty),
                        base: Some(item.expr),
                        step: 0,
                    },
                );
            }
        }
    }

    fn add_constant(&mut self, name: String, constant: Constant) {
        let name = constant.scope.qualify(&name);
        self.define(
            constant.scope.module,
            name,
            Target::Constant(self.constants.len()),
        );
        self.constants.push(constant);
    }
}

impl Scope {
    /// The key in [`Module::items`] of an item that is defined here.
    pub(super) fn qualify(&self, name: &str) -> String {
        self.this
            .as_ref()
            .map_or_else(|| name.to_owned(), |this| format!("{this}::{name}"))
    }
}

impl Module {
    fn add_use(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let (last, rename) = match tree {
            UseTree::Path(tree) => {
                path.push(name_of(&tree.ident));
                return self.add_use(path, &tree.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.glob_paths.push(path),
            UseTree::Name(tree) => (&tree.ident, None),
            UseTree::Rename(tree) => (&tree.ident, Some(name_of(&tree.rename))),
        };
        if last != "self" {
            path.push(name_of(last));
        }
        if let Some(name) = rename.or_else(|| path.last().cloned()) {
            self.imports.entry(name).or_default().push(path);
        }
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    file.take(MAX_FILE + 1)
        .read_to_string(&mut text)
        .map_err(Error::io(path))?;
    if text.len() as u64 > MAX_FILE {
        return Err(Error::Inputs(format!(
            "{} is larger than the limit of {} MiB",
            path.display(),
            MAX_FILE >> 20
        )));
    }
    Ok(text)
}

/// As in Rust, `msgs/mod.rs` is the module `msgs`.
pub fn stem(path: &Path) -> Result<String> {
    let path = std::path::absolute(path).map_err(Error::io(path))?;
    let name = match path.file_stem() {
        Some(stem) if stem == "mod" => path.parent().and_then(Path::file_name),
        stem => stem,
    };
    let name = name.and_then(|name| name.to_str()).map(str::to_owned);
    name.ok_or_else(|| {
        Error::Inputs(format!(
            "{} has no UTF-8 name to give its outputs",
            path.display()
        ))
    })
}

fn parse(text: &str) -> syn::Result<syn::File> {
    let tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
        syn::Error::new(error.span(), "this is not Rust: look for a stray character, or a bracket or quote that is not closed")
    })?;
    match too_deep(tokens.clone(), 0) {
        Some(span) => Err(syn::Error::new(
            span,
            format!("brackets nest more than {MAX_BRACKETS} deep"),
        )),
        None => syn::parse2(tokens),
    }
}

fn too_deep(tokens: TokenStream, depth: usize) -> Option<Span> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Group(group) if depth == MAX_BRACKETS => Some(group.span()),
        TokenTree::Group(group) => too_deep(group.stream(), depth + 1),
        _ => None,
    })
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute
            .parse_args::<Ident>()
            .is_ok_and(|condition| condition == "test")
}

/// What is between the parentheses of `#[roplat_msg(…)]`, if the item has that attribute.
fn message_options(attributes: &[Attribute]) -> syn::Result<Option<TokenStream>> {
    let conditional = |name: &str| {
        attributes.iter().find(|attribute| {
            let Meta::List(list) = &attribute.meta else {
                return false;
            };
            let mut tokens = list.tokens.clone().into_iter();
            list.path.is_ident("cfg_attr")
                && tokens.any(|token| matches!(token, TokenTree::Ident(ident) if ident == name))
        })
    };
    let marker = attributes.iter().find(|attribute| {
        attribute
            .path()
            .segments
            .last()
            .is_some_and(|last| last.ident == "roplat_msg")
    });
    if let Some(attribute) = conditional("roplat_msg").or(marker.and(conditional("repr"))) {
        return Err(syn::Error::new(
            attribute.span(),
            "only the compiler knows whether this `cfg_attr` applies; write the attribute plainly",
        ));
    }
    marker
        .map(|marker| match &marker.meta {
            Meta::Path(_) => Ok(TokenStream::new()),
            meta => Ok(meta.require_list()?.tokens.clone()),
        })
        .transpose()
}
