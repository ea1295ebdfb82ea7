//! Turns the types of fields into layouts.

use proc_macro2::Span;
use roplat_schema::{Field, Layout, LayoutError, Primitive, Variant};
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, Type};

use super::index::{Scope, Target, name_of};
use super::lookup::KNOWN_CRATES;
use super::{Resolver, Result};
use crate::Error;
use crate::model::{self, Body};
use crate::names::among;

const ALLOWED: &str = "a message holds integers of 8 to 64 bits, floats, `bool`, arrays, `BoundedStr<N>`, `BoundedVec<T, N>` and other `#[roplat_msg]` types";

impl Resolver {
    /// The layout of the message with this index.
    pub(super) fn message(&self, id: usize) -> Result<Layout> {
        if let Some(layout) = self.layouts.borrow().get(&id) {
            return Ok(layout.clone());
        }
        let (scope, definition) = &self.index.messages[id];
        let name = definition.name();
        let layout = match &definition.body {
            Body::Struct(fields) => {
                Layout::place_struct(&name, definition.min_align, self.fields(scope, fields)?)
            }
            Body::Enum {
                repr,
                int,
                tag,
                variants,
            } => {
                let variant = |variant: &model::Variant| {
                    let tag = self.stepped(
                        scope,
                        variant.base.as_ref(),
                        variant.step,
                        int.unwrap_or(Primitive::I64),
                    )?;
                    Ok(Variant::new(
                        &variant.name,
                        tag,
                        self.fields(scope, &variant.fields)?,
                    ))
                };
                let variants = variants.iter().map(variant).collect::<Result<_>>()?;
                Layout::place_enum(&name, definition.min_align, *repr, *tag, variants)
            }
        };
        let layout = layout.and_then(|layout| layout.with_version(definition.version));
        let layout = self.located(scope, definition.ident.span(), layout)?;
        self.layouts.borrow_mut().insert(id, layout.clone());
        Ok(layout)
    }

    fn fields(&self, scope: &Scope, fields: &[model::Field]) -> Result<Vec<Field>> {
        fields
            .iter()
            .map(|field| Ok(Field::new(&field.name, 0, self.layout(scope, &field.ty)?)))
            .collect()
    }

    fn layout(&self, scope: &Scope, ty: &Type) -> Result<Layout> {
        self.step(scope, ty.span(), || match ty {
            Type::Paren(inner) => self.layout(scope, &inner.elem),
            Type::Array(array) => {
                let len =
                    self.length(scope, array.len.span(), self.evaluate(scope, &array.len)?)?;
                self.located(
                    scope,
                    ty.span(),
                    Layout::array(self.layout(scope, &array.elem)?, len),
                )
            }
            Type::Path(path) if path.qself.is_none() => self.named(scope, &path.path),
            Type::Path(_) | Type::Macro(_) => Err(self.error(
                scope,
                ty.span(),
                "only the compiler can resolve this type; write it out",
            )),
            _ => Err(self.error(
                scope,
                ty.span(),
                format!("this type is not a message: {ALLOWED}"),
            )),
        })
    }

    fn named(&self, scope: &Scope, path: &syn::Path) -> Result<Layout> {
        let refuse = |problem: String| Err(self.error(scope, path.span(), problem));
        let target = self.index.resolve(scope, path);
        match &target {
            Target::Type(_, Some(id)) => self.message(*id),
            Target::Type(_, None) => refuse(format!(
                "`{}` is not a message: give it `#[roplat::roplat_msg]`",
                text(path)
            )),
            Target::Alias(id) => match &self.index.aliases[*id] {
                (scope, alias) if alias.generics.params.is_empty() => self.layout(scope, &alias.ty),
                _ => refuse(format!(
                    "only the compiler can resolve the generic alias `{}`; write the type out",
                    text(path)
                )),
            },
            Target::Outside(names)
                if names.len() == 1 || KNOWN_CRATES.contains(&names[0].as_str()) =>
            {
                let name = names.last().map_or("", String::as_str);
                match primitive(name) {
                    Some(primitive) => Ok(Layout::primitive(primitive)),
                    None if matches!(name, "BoundedStr" | "BoundedVec") => {
                        self.bounded(scope, path, name)
                    }
                    None if names.len() > 1
                        || among(
                            "usize isize u128 i128 char str String Vec Box Option Result",
                            name,
                        ) =>
                    {
                        refuse(format!("`{}` is not a message: {ALLOWED}", text(path)))
                    }
                    None => Err(self.unresolved(scope, path, &target, "a type")),
                }
            }
            _ => Err(self.unresolved(scope, path, &target, "a type")),
        }
    }

    fn bounded(&self, scope: &Scope, path: &syn::Path, name: &str) -> Result<Layout> {
        let arguments: Vec<_> = match path.segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
            _ => Vec::new(),
        };
        let misused = || {
            self.error(
                scope,
                path.span(),
                "expected `BoundedStr<N>` or `BoundedVec<T, N>`",
            )
        };
        let capacity = |argument: &GenericArgument| {
            let value = match argument {
                GenericArgument::Const(expr) => self.evaluate(scope, expr)?,
                // A lone name parses as a type.
                GenericArgument::Type(Type::Path(name)) => self.value_of(scope, &name.path)?,
                _ => return Err(misused()),
            };
            self.length(scope, argument.span(), value)
        };
        let layout = match (name, &arguments[..]) {
            ("BoundedStr", [count]) => Layout::bounded_str(capacity(count)?),
            ("BoundedVec", [GenericArgument::Type(element), count]) => {
                Layout::bounded_vec(self.layout(scope, element)?, capacity(count)?)
            }
            _ => return Err(misused()),
        };
        self.located(scope, path.span(), layout)
    }

    fn length(&self, scope: &Scope, span: Span, value: i128) -> Result<usize> {
        value
            .try_into()
            .map_err(|_| self.error(scope, span, format!("{value} is not a length")))
    }

    fn located(
        &self,
        scope: &Scope,
        span: Span,
        layout: std::result::Result<Layout, LayoutError>,
    ) -> Result<Layout> {
        layout.map_err(|error| self.error(scope, span, error))
    }

    /// The error for a `path` that led to `target` and should have led to `wanted`.
    pub(super) fn unresolved(
        &self,
        scope: &Scope,
        path: &syn::Path,
        target: &Target,
        wanted: &str,
    ) -> Error {
        let name = text(path);
        let problem = match target {
            Target::Outside(_) => {
                format!("cannot find `{name}`; give the file that defines it too")
            }
            Target::Ambiguous => format!(
                "`{name}` has several definitions, and only the compiler knows which applies"
            ),
            _ => format!("`{name}` is not {wanted}"),
        };
        self.error(scope, path.span(), problem)
    }
}

/// A primitive by its name in Rust or in `core::ffi`. The sign of `c_char` depends on the target.
pub(super) fn primitive(name: &str) -> Option<Primitive> {
    Primitive::from_name(match name {
        "c_schar" => "i8",
        "c_uchar" => "u8",
        "c_short" => "i16",
        "c_ushort" => "u16",
        "c_int" => "i32",
        "c_uint" => "u32",
        "c_long" | "c_longlong" => "i64",
        "c_ulong" | "c_ulonglong" => "u64",
        "c_float" => "f32",
        "c_double" => "f64",
        name => name,
    })
}

fn text(path: &syn::Path) -> String {
    path.segments
        .iter()
        .map(|segment| name_of(&segment.ident))
        .collect::<Vec<_>>()
        .join("::")
}
