//! What a `#[roplat_host::node]` item says. The macro and the build script both start from this.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{
    Error, Fields, GenericArgument, Ident, ItemStruct, LitStr, PathArguments, Result, Type,
    parse_quote,
};

use crate::opaque::Language;

/// The most constructor arguments, inputs or outputs that a node has.
const MAX_VALUES: usize = 12;

/// A C++ or Python class as a node.
pub struct Declaration {
    /// The class's language.
    pub language: Language,
    /// `namespace::Class` or `module.Class`.
    pub class: String,
    /// The constructor's arguments.
    pub arguments: Values,
    /// What `process` takes.
    pub input: Values,
    /// What `process` gives.
    pub output: Values,
}

/// A tuple of values, or one by itself.
pub struct Values {
    /// The type as written.
    pub ty: Type,
    /// Each value's form.
    pub shapes: Vec<Shape>,
}

/// The form of one value, as its type is written.
pub enum Shape {
    /// A number, a `bool` or a message.
    Single(Type),
    /// `String`.
    Text,
    /// `Option<T>`.
    Optional(Box<Shape>),
    /// `Vec<T>` or `Batch<T>`, and its `T`.
    List(Type, Box<Type>),
    /// A channel end, and its payload.
    End(Type, Box<Type>),
}

impl Declaration {
    /// Reads `#[node(options)] item`.
    pub fn parse(options: TokenStream, item: &ItemStruct) -> Result<Self> {
        let (mut class, mut input, mut output) = (None, None, None);
        let parser = syn::meta::parser(|option| {
            let name = option.path.require_ident()?.to_string();
            let is_repeated = match (name.as_str(), Language::named(&name)) {
                (_, Some(language)) => {
                    let name = class_name(language, &option.value()?.parse()?)?;
                    class.replace((language, name)).is_some()
                }
                ("input", _) => input.replace(option.value()?.parse()?).is_some(),
                ("output", _) => output.replace(option.value()?.parse()?).is_some(),
                _ => return Err(option.error("expected `cpp`, `py`, `input` or `output`")),
            };
            match is_repeated {
                true => Err(option.error("a node has one class, one input and one output")),
                false => Ok(()),
            }
        });
        parser.parse2(options)?;
        let refuse = |problem| Err(Error::new(item.ident.span(), problem));
        let Some((language, class)) = class else {
            return refuse(
                "name the class: `#[node(cpp = \"robot::Filter\")]` or `#[node(py = \"vision.Detector\")]`",
            );
        };
        if !item.generics.params.is_empty() || matches!(item.fields, Fields::Unnamed(_)) {
            return refuse(
                "a node's declaration has no generics, and its fields name the constructor's arguments",
            );
        }
        let arguments = item.fields.iter().map(|field| &field.ty);
        let nothing = || parse_quote!(());
        Ok(Self {
            language,
            class,
            arguments: Values::parse(parse_quote!((#(#arguments,)*)))?,
            input: Values::parse(input.unwrap_or_else(nothing))?,
            output: Values::parse(output.unwrap_or_else(nothing))?,
        })
    }

    /// The arguments, the input and the output.
    pub fn values(&self) -> [&Values; 3] {
        [&self.arguments, &self.input, &self.output]
    }

    /// The name under which the build script provides this node. It changes with the declaration.
    pub fn symbol(&self, name: &Ident) -> String {
        let mut hasher = DefaultHasher::new();
        (std::env::var_os("CARGO_PKG_NAME"), name.unraw().to_string()).hash(&mut hasher);
        self.class.hash(&mut hasher);
        self.values().map(Values::text).hash(&mut hasher);
        format!("roplat_node_{:016x}", hasher.finish())
    }
}

fn class_name(language: Language, literal: &LitStr) -> Result<String> {
    let (separator, fewest, form) = match language {
        Language::Cpp => ("::", 1, "expected `Class` or `namespace::Class`"),
        Language::Python => (".", 2, "expected `module.Class`"),
    };
    let is_name = |part: &str| {
        part.starts_with(|c: char| !c.is_numeric())
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let name = literal.value();
    match name.split(separator).all(is_name) && name.split(separator).count() >= fewest {
        true => Ok(name),
        false => Err(Error::new(literal.span(), form)),
    }
}

impl Values {
    /// The type as text. It is the same in the compiler and in a build script, whose tokens have
    /// different spaces between them.
    pub fn text(&self) -> String {
        let ty = &self.ty;
        let tokens: TokenStream = parse_quote!(#ty);
        let text = tokens.to_string().replace(char::is_whitespace, "");
        text.replace(",)", ")").replace(',', ", ")
    }

    fn parse(ty: Type) -> Result<Self> {
        let shapes = match &ty {
            Type::Tuple(tuple) if tuple.elems.len() > MAX_VALUES => {
                let problem = format!("a node takes or gives at most {MAX_VALUES} values at once");
                return Err(Error::new_spanned(&tuple.elems[MAX_VALUES], problem));
            }
            Type::Tuple(tuple) => tuple.elems.iter().map(Shape::parse).collect(),
            single => Shape::parse(single).map(|shape| vec![shape]),
        }?;
        Ok(Self { ty, shapes })
    }
}

impl Shape {
    fn parse(ty: &Type) -> Result<Self> {
        let refusal = || {
            Error::new_spanned(
                ty,
                "a C++ or Python node takes and gives numbers, messages, `String`, channel ends, \
                 an `Option` of one of those, and a `Vec` or `Batch` of numbers or messages",
            )
        };
        let (name, parameters) = named(ty).ok_or_else(refusal)?;
        Ok(match (name.as_str(), &parameters[..]) {
            ("String", []) => Self::Text,
            (_, []) => Self::Single(ty.clone()),
            ("Option", [inner]) => match Self::parse(inner)? {
                Self::Optional(_) => return Err(refusal()),
                inner => Self::Optional(inner.into()),
            },
            ("Vec" | "Batch", [element]) => match Self::parse(element)? {
                Self::Single(element) => Self::List(ty.clone(), element.into()),
                _ => return Err(refusal()),
            },
            ("Producer" | "Consumer" | "Publisher" | "Subscriber", [payload]) => {
                Self::End(ty.clone(), (*payload).clone().into())
            }
            _ => return Err(refusal()),
        })
    }
}

/// The last name in a type's path, and its type parameters.
pub fn named(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let parameters = match &last.arguments {
        PathArguments::AngleBracketed(list) => (list.args.iter())
            .map(|parameter| match parameter {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            })
            .collect::<Option<_>>()?,
        _ => Vec::new(),
    };
    Some((last.ident.unraw().to_string(), parameters))
}

/// What generated C++ calls the number or the message `name`.
pub fn cpp_name(name: &str) -> String {
    match roplat_schema::Primitive::from_name(name) {
        Some(primitive) => crate::c::spelling::primitive(primitive).to_owned(),
        None => format!("::{}", crate::c::spelling::type_name(name)),
    }
}
