//! Finds the nodes and the messages that Rust files declare.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use roplat_codegen::node::Declaration;
use roplat_codegen::opaque::{self, Language};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemStruct, Meta};

use crate::Result;

#[derive(Default)]
pub struct Found {
    pub nodes: Vec<Node>,
    /// The language of each opaque message.
    pub opaque: HashMap<String, Language>,
    /// What the generator calls each file that has transparent messages.
    pub modules: Vec<String>,
}

pub struct Node {
    pub declaration: Declaration,
    pub symbol: String,
    pub file: PathBuf,
    pub line: usize,
}

impl Found {
    pub fn in_files(files: &[PathBuf]) -> Result<Self> {
        let mut found = Self::default();
        for file in files {
            let text = std::fs::read_to_string(file)
                .map_err(|error| format!("{}: {error}", file.display()))?;
            found
                .add_file(file, &text)
                .map_err(|error| located(file, &error))?;
        }
        Ok(found)
    }

    pub fn nodes_of(&self, language: Language) -> impl Iterator<Item = &Node> {
        self.nodes
            .iter()
            .filter(move |node| node.declaration.language == language)
    }

    pub fn has_nodes(&self, language: Language) -> bool {
        self.nodes_of(language).next().is_some()
    }

    fn add_file(&mut self, file: &Path, text: &str) -> syn::Result<()> {
        let (syntax, mut items) = (syn::parse_file(text)?, Items::default());
        items.visit_file(&syntax);
        let mut has_messages = false;
        for item in items.0 {
            match item {
                Item::Struct(item) => has_messages |= self.add_struct(file, item)?,
                Item::Enum(item) => has_messages |= options(&item.attrs, "roplat_msg").is_some(),
                _ => {}
            }
        }
        if has_messages {
            self.modules.extend(roplat_codegen::module_name(file).ok());
        }
        Ok(())
    }

    /// Tells whether the struct is a transparent message.
    fn add_struct(&mut self, file: &Path, item: &ItemStruct) -> syn::Result<bool> {
        if let Some(options) = options(&item.attrs, "node") {
            let declaration = Declaration::parse(options, item)?;
            let symbol = declaration.symbol(&item.ident);
            if self.nodes.iter().all(|node| node.symbol != symbol) {
                let (file, line) = (file.to_owned(), item.ident.span().start().line);
                self.nodes.push(Node {
                    declaration,
                    symbol,
                    file,
                    line,
                });
            }
        }
        let Some(options) = options(&item.attrs, "roplat_msg") else {
            return Ok(false);
        };
        let language = opaque::language(options, &item.clone().into())?;
        self.opaque
            .extend(language.map(|language| (item.ident.unraw().to_string(), language)));
        Ok(language.is_none())
    }
}

/// An error's text, after its place.
pub fn located(file: &Path, error: &syn::Error) -> String {
    let start = error.span().start();
    format!(
        "{}:{}:{}: {error}",
        file.display(),
        start.line,
        start.column + 1
    )
}

/// All items, also those within modules and functions.
#[derive(Default)]
struct Items<'a>(Vec<&'a Item>);

impl<'a> Visit<'a> for Items<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        self.0.push(item);
        visit::visit_item(self, item);
    }
}

/// What is between the parentheses of the attribute `name`, if there is one.
fn options(attributes: &[Attribute], name: &str) -> Option<TokenStream> {
    let is_named = |attribute: &&Attribute| {
        attribute
            .path()
            .segments
            .last()
            .is_some_and(|last| last.ident == name)
    };
    match &attributes.iter().find(is_named)?.meta {
        Meta::List(list) => Some(list.tokens.clone()),
        _ => Some(TokenStream::new()),
    }
}
