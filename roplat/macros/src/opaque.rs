//! `#[roplat_msg(lang = "…")]`: makes a unit struct the ticket for an object of that language.

use proc_macro2::TokenStream;
use quote::quote;
use roplat_codegen::opaque::Language;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Path, Token};

pub(crate) fn expand(language: Language, item: &DeriveInput) -> TokenStream {
    let DeriveInput {
        attrs, vis, ident, ..
    } = item;
    let other = marker(match language {
        Language::Cpp => Language::Python,
        Language::Python => Language::Cpp,
    });
    let (name, language) = (ident.unraw().to_string(), marker(language));
    let derives = [
        ("Clone", quote!(::core::clone::Clone)),
        ("Debug", quote!(::core::fmt::Debug)),
    ]
    .into_iter()
    .filter(|(name, _)| !attrs.iter().any(|attribute| derives(attribute, name)))
    .map(|(_, path)| path);
    quote! {
        #[derive(#(#derives),*)]
        #(#attrs)*
        #vis struct #ident(::roplat::opaque::Ticket<#ident>);

        impl ::roplat::opaque::Opaque for #ident {
            const NAME: &'static str = #name;

            fn from_ticket(ticket: ::roplat::opaque::Ticket<Self>) -> Self {
                Self(ticket)
            }

            fn into_ticket(self) -> ::roplat::opaque::Ticket<Self> {
                self.0
            }
        }

        #[diagnostic::do_not_recommend]
        impl ::roplat::TypeBinding<#language> for #ident {
            type Passage = ::roplat::opaque::ByBus;
        }

        // This never holds. Without it the compiler would take the type for a transparent message
        // in the other language, and report what follows from that and not the missing binding.
        #[diagnostic::do_not_recommend]
        impl ::roplat::TypeBinding<#other> for #ident
        where
            for<'never> &'never Self: ::roplat::opaque::Opaque,
        {
            type Passage = ::roplat::opaque::ByBus;
        }
    }
}

/// The type that stands for `language`.
pub(crate) fn marker(language: Language) -> TokenStream {
    match language {
        Language::Cpp => quote!(::roplat::opaque::Cpp),
        Language::Python => quote!(::roplat::opaque::Python),
    }
}

fn derives(attribute: &Attribute, name: &str) -> bool {
    let is_named = |path: &Path| path.segments.last().is_some_and(|last| last.ident == name);
    attribute.path().is_ident("derive")
        && attribute
            .parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)
            .is_ok_and(|paths| paths.iter().any(is_named))
}
