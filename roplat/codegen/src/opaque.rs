//! What `#[roplat_msg(lang = "…")]` says.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Data, DeriveInput, Error, Fields, LitStr, Result};

pub(crate) const STANDS_ALONE: &str = "an opaque message takes `lang` and no other option";

/// A language whose classes can be nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// `cpp`.
    Cpp,
    /// `py`.
    Python,
}

impl Language {
    /// The language that an attribute calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "cpp" => Some(Self::Cpp),
            "py" => Some(Self::Python),
            _ => None,
        }
    }
}

/// The language of `#[roplat_msg(options)] item`, if it is an opaque message.
pub fn language(options: TokenStream, item: &DeriveInput) -> Result<Option<Language>> {
    let first = options.clone().into_iter().next();
    if first.is_none_or(|first| first.to_string() != "lang") {
        return Ok(None);
    }
    let mut language = None;
    let parser = syn::meta::parser(|option| {
        if language.is_some() {
            return Err(option.error(STANDS_ALONE));
        }
        let name: LitStr = option.value()?.parse()?;
        let unknown = || Error::new(name.span(), "expected `\"cpp\"` or `\"py\"`");
        language = Some(Language::named(&name.value()).ok_or_else(unknown)?);
        Ok(())
    });
    parser.parse2(options)?;
    let is_unit = matches!(&item.data, Data::Struct(data) if matches!(data.fields, Fields::Unit));
    if !is_unit || !item.generics.params.is_empty() {
        let problem = "an opaque message is a unit struct, `struct Name;`: its own language defines its fields";
        return Err(Error::new(item.ident.span(), problem));
    }
    Ok(language)
}
