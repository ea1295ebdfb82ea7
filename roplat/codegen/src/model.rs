//! What a `#[roplat_msg]` item says. The macro and the generator both start from this.

use proc_macro2::TokenStream;
pub use roplat_schema::{EnumRepr, Primitive};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Attribute, Data, DeriveInput, Error, Expr, ExprLit, Ident, Lit, LitInt, Meta, Result};

use crate::opaque;

/// A message type, with the types of its fields still unresolved.
pub struct Definition {
    /// The type's name.
    pub ident: Ident,
    /// The lines of its doc comment.
    pub docs: Vec<String>,
    /// From `#[roplat_msg(version = N)]`.
    pub version: u32,
    /// From `#[repr(align(N))]`.
    pub min_align: usize,
    /// Its fields or variants.
    pub body: Body,
}

/// The contents of a message type.
pub enum Body {
    /// A struct's fields.
    Struct(Vec<Field>),
    /// An enum's variants.
    Enum {
        /// Where the variants' fields go.
        repr: EnumRepr,
        /// The integer named in `#[repr]`, if any.
        int: Option<Primitive>,
        /// The type of the tag in memory.
        tag: Primitive,
        /// The variants.
        variants: Vec<Variant>,
    },
}

/// A field of a struct or a variant.
pub struct Field {
    /// How Rust accesses it.
    pub member: syn::Member,
    /// Its name in the layout.
    pub name: String,
    /// The lines of its doc comment.
    pub docs: Vec<String>,
    /// Its type.
    pub ty: syn::Type,
}

/// A variant of an enum.
pub struct Variant {
    /// Its name in the layout.
    pub name: String,
    /// The lines of its doc comment.
    pub docs: Vec<String>,
    /// The last explicit discriminant up to here. None counts as zero.
    pub base: Option<Expr>,
    /// How far this variant's discriminant is past `base`.
    pub step: i128,
    /// Its fields.
    pub fields: Vec<Field>,
}

impl Definition {
    /// Reads `#[roplat_msg(options)] item`.
    pub fn parse(options: TokenStream, item: &DeriveInput) -> Result<Self> {
        let version = version(options)?;
        if !item.generics.params.is_empty() {
            let problem = "a message cannot be generic: its name and layout must be the same in every language";
            return Err(Error::new_spanned(&item.generics, problem));
        }
        let repr = Repr::parse(&item.attrs)?;
        let refuse = |problem| Err(Error::new(item.ident.span(), problem));
        let body = match &item.data {
            Data::Struct(_) if !repr.c => {
                return refuse("a message needs `#[repr(C)]`, or Rust may reorder its fields");
            }
            Data::Struct(data) => Body::Struct(fields(&data.fields)?),
            Data::Enum(_) if !repr.c && repr.int.is_none() => {
                return refuse(
                    "an enum needs `#[repr(C)]` or an integer such as `#[repr(u8)]` to be a message",
                );
            }
            Data::Enum(data) if data.variants.is_empty() => {
                return refuse("an enum needs a variant to be a message");
            }
            Data::Enum(data) => Body::Enum {
                repr: if repr.c { EnumRepr::C } else { EnumRepr::Int },
                int: repr.int,
                tag: repr.int.unwrap_or(Primitive::I32),
                variants: variants(data)?,
            },
            Data::Union(_) => return refuse("a union cannot be a message: use an enum with data"),
        };
        Ok(Self {
            ident: item.ident.clone(),
            docs: docs(&item.attrs),
            version,
            min_align: repr.align,
            body,
        })
    }

    /// The type's name in its layout.
    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }
}

fn version(options: TokenStream) -> Result<u32> {
    let mut version = None;
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("lang") {
            return Err(option.error(opaque::STANDS_ALONE));
        }
        if !option.path.is_ident("version") {
            return Err(option.error("unknown option: expected `version = N`"));
        }
        match version.replace(option.value()?.parse::<LitInt>()?.base10_parse()?) {
            Some(_) => Err(option.error("the version is given twice")),
            None => Ok(()),
        }
    });
    parser.parse2(options)?;
    Ok(version.unwrap_or(1))
}

struct Repr {
    c: bool,
    int: Option<Primitive>,
    align: usize,
}

impl Repr {
    fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut repr = Self {
            c: false,
            int: None,
            align: 1,
        };
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("repr"))
        {
            attribute.parse_nested_meta(|hint| {
                let name = hint.path.require_ident()?.to_string();
                match (name.as_str(), Primitive::from_name(&name)) {
                    ("C", _) => repr.c = true,
                    ("align", _) => {
                        let argument;
                        syn::parenthesized!(argument in hint.input);
                        repr.align = repr.align.max(argument.parse::<LitInt>()?.base10_parse()?);
                    }
                    ("packed", _) => {
                        return Err(hint.error("a message cannot be packed: its fields are used in place, so they must be aligned"));
                    }
                    (_, Some(int)) if int.range().is_some() => repr.int = Some(int),
                    _ => return Err(hint.error("a message has `#[repr(C)]`, or for an enum an integer of 8 to 64 bits")),
                }
                Ok(())
            })?;
        }
        Ok(repr)
    }
}

fn fields(fields: &syn::Fields) -> Result<Vec<Field>> {
    let field = |(field, member): (&syn::Field, syn::Member)| {
        refuse_cfg(&field.attrs)?;
        let name = match &member {
            syn::Member::Named(ident) => ident.unraw().to_string(),
            syn::Member::Unnamed(index) => format!("_{}", index.index),
        };
        Ok(Field {
            member,
            name,
            docs: docs(&field.attrs),
            ty: field.ty.clone(),
        })
    };
    fields.iter().zip(fields.members()).map(field).collect()
}

pub(crate) fn variants(data: &syn::DataEnum) -> Result<Vec<Variant>> {
    let (mut base, mut step) = (None, -1);
    let variant = |variant: &syn::Variant| {
        refuse_cfg(&variant.attrs)?;
        step += 1;
        if let Some((_, discriminant)) = &variant.discriminant {
            (base, step) = (Some(discriminant.clone()), 0);
        }
        Ok(Variant {
            name: variant.ident.unraw().to_string(),
            docs: docs(&variant.attrs),
            base: base.clone(),
            step,
            fields: fields(&variant.fields)?,
        })
    };
    data.variants.iter().map(variant).collect()
}

fn refuse_cfg(attributes: &[Attribute]) -> Result<()> {
    let problem =
        "a message has the same layout in every build, so `cfg` cannot remove a part of it";
    match attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("cfg"))
    {
        Some(attribute) => Err(Error::new_spanned(attribute, problem)),
        None => Ok(()),
    }
}

fn docs(attributes: &[Attribute]) -> Vec<String> {
    let mut lines = Vec::new();
    for attribute in attributes {
        if let Meta::NameValue(doc) = &attribute.meta
            && doc.path.is_ident("doc")
            && let Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) = &doc.value
        {
            let text = text.value();
            let unindented = text
                .split('\n')
                .map(|line| line.strip_prefix(' ').unwrap_or(line));
            lines.extend(unindented.map(|line| line.trim_end().to_owned()));
        }
    }
    lines
}
