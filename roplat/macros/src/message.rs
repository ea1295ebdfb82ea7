//! `#[roplat_msg]`: implements `Message` with a layout that the compiler measures.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use roplat_codegen::model::{Body, Definition, EnumRepr, Field, Primitive, Variant};
use roplat_codegen::opaque;
use syn::spanned::Spanned;

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse2(item.clone()).and_then(|input| {
        if let Some(language) = opaque::language(options.clone(), &input)? {
            return Ok(crate::opaque::expand(language, &input));
        }
        let added = implement(&Definition::parse(options, &input)?);
        Ok(quote!(#item #added))
    });
    let expanded = expanded.unwrap_or_else(|error| {
        // The item stays even after an error, so that its uses cause no further ones.
        let error = error.into_compile_error();
        quote!(#item #error)
    });
    // Other processes construct its variants and read its fields.
    quote!(#[allow(dead_code)] #expanded)
}

fn implement(definition: &Definition) -> TokenStream {
    let Definition {
        ident,
        version,
        body,
        ..
    } = definition;
    let name = definition.name();
    // A rule that only the compiler can check, such as "no Drop", is reported at the type's name.
    let at_name = Span::call_site().located_at(ident.span());
    let layout = match body {
        Body::Struct(fields) => {
            let fields = fields.iter().map(|field| {
                let member = &field.member;
                describe_field(field, quote!(::core::mem::offset_of!(Self, #member)))
            });
            quote_spanned! {at_name=>
                ::roplat::schema::constant::structure::<Self>(#name, #version, const { &[#(#fields),*] })
            }
        }
        Body::Enum {
            repr,
            int,
            tag,
            variants,
        } => {
            let tag = format_ident!("{}", tag.name().to_uppercase());
            let tag = quote!(::roplat::schema::Primitive::#tag);
            // Each variant names these, so repeats would cost an enum the square of its size.
            let mut seen = HashSet::new();
            let types = variants
                .iter()
                .flat_map(|variant| &variant.fields)
                .map(|field| &field.ty);
            let types = types.filter(|ty| seen.insert(quote!(#ty).to_string()));
            let repr = match repr {
                EnumRepr::C => quote!(::roplat::schema::EnumRepr::C),
                EnumRepr::Int => quote!(::roplat::schema::EnumRepr::Int),
            };
            let start = quote!(#repr.start(#tag, ::core::mem::align_of::<(#(#types,)*)>()));
            let variants = variants
                .iter()
                .map(|variant| describe_variant(variant, *int, &start));
            quote_spanned! {at_name=>
                ::roplat::schema::constant::enumeration::<Self>(#name, #version, #tag, const { &[#(#variants),*] })
            }
        }
    };
    quote! {
        #[automatically_derived]
        unsafe impl ::roplat::schema::Message for #ident {
            const LAYOUT: &'static ::roplat::schema::Layout = &#layout;
        }
        // Checks the rules here, not at the first use.
        const _: &::roplat::schema::Layout = <#ident as ::roplat::schema::Message>::LAYOUT;
    }
}

fn describe_field(Field { name, ty, .. }: &Field, offset: TokenStream) -> TokenStream {
    let at_type = Span::call_site().located_at(ty.span());
    let layout = quote_spanned!(at_type=> <#ty as ::roplat::schema::Message>::LAYOUT);
    quote!(::roplat::schema::constant::field(#name, #offset, #layout))
}

fn describe_variant(variant: &Variant, int: Option<Primitive>, start: &TokenStream) -> TokenStream {
    let Variant {
        name,
        base,
        step,
        fields,
        ..
    } = variant;
    let int = format_ident!("{}", int.map_or("isize", Primitive::name));
    let base = base
        .as_ref()
        .map_or_else(|| quote!(0), |base| quote!(#base));
    let fields = if fields.is_empty() {
        quote!(&[])
    } else {
        let fields = fields.iter().map(|field| describe_field(field, quote!(0)));
        quote!(const { &::roplat::schema::constant::placed(#start, [#(#fields),*]) })
    };
    quote! {
        ::roplat::schema::constant::variant(
            #name,
            ::core::convert::identity::<::core::primitive::#int>(#base) as ::core::primitive::i128 + #step,
            #fields,
        )
    }
}
