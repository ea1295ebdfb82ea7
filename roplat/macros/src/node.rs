//! `#[roplat_host::node]`: a Rust type that runs a C++ or Python class as a node.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use roplat_codegen::node::{Declaration, Shape, Values};
use roplat_codegen::opaque::Language;
use syn::spanned::Spanned;
use syn::{ItemStruct, Type};

use crate::opaque::marker;

const UNBUILT: &str = "the build script has not seen this node: give this file to `roplat_host_build::Build::new` in build.rs";

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse2(item)
        .and_then(|item| Ok(implement(&Declaration::parse(options, &item)?, &item)))
        .unwrap_or_else(syn::Error::into_compile_error)
}

fn implement(node: &Declaration, item: &ItemStruct) -> TokenStream {
    let ItemStruct {
        attrs,
        vis,
        ident,
        fields,
        ..
    } = item;
    let (symbol, class) = (node.symbol(ident), &node.class);
    let names: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let types = fields.iter().map(|field| &field.ty);
    let shapes = node.values().map(|values| {
        let shapes = values.shapes.iter().map(|it| shape(node.language, it));
        quote!((#(#shapes,)*))
    });
    let built = quote!(::core::env!(#symbol, #UNBUILT));
    let class = match node.language {
        Language::Cpp => quote! {{
            const _: &str = #built;
            unsafe extern "C" {
                #[link_name = #symbol]
                fn adapter() -> *mut ::core::ffi::c_void;
            }
            // SAFETY: the build script wrote this function from the same declaration.
            unsafe { ::roplat_host::cpp::Class::new(adapter) }
        }},
        Language::Python => {
            quote!(::roplat_host::python::Class::new(#class, ::core::include!(#built)))
        }
    };
    let (input, output) = (&node.input.ty, &node.output.ty);
    let (inputs, outputs) = (as_tuple(&node.input), as_tuple(&node.output));
    let module = module(node.language);
    quote! {
        #(#attrs)*
        #vis struct #ident(#module::Node<#(#shapes),*>);

        impl #ident {
            /// The node. Its class is constructed with these arguments when its system starts.
            #[allow(clippy::new_without_default, clippy::too_many_arguments)]
            pub fn new(#(#names: #types),*) -> Self {
                Self(#module::Node::new(#class, (#(#names,)*)))
            }
        }

        impl ::roplat::Node for #ident {
            type Input = #input;
            type Output = #output;

            #[inline]
            fn process(&mut self, value: #input) -> impl ::core::future::Future<Output = #output> {
                ::roplat_host::or_fail(move || self.0.process(#inputs).map(|#outputs| value))
            }

            async fn on_init(&mut self) -> ::roplat::NodeResult {
                self.0.init()
            }

            async fn on_shutdown(&mut self) -> ::roplat::NodeResult {
                self.0.shut_down()
            }
        }
    }
}

/// The variable `value` as a tuple. It serves as an expression and as a pattern.
fn as_tuple(values: &Values) -> TokenStream {
    match values.ty {
        Type::Tuple(_) => quote!(value),
        _ => quote!((value,)),
    }
}

fn module(language: Language) -> TokenStream {
    match language {
        Language::Cpp => quote!(::roplat_host::cpp),
        Language::Python => quote!(::roplat_host::python),
    }
}

/// The type that carries a value of this shape across.
fn shape(language: Language, shape: &Shape) -> TokenStream {
    let (module, marker) = (module(language), marker(language));
    let single = |ty: &Type| {
        let at_type = Span::call_site().located_at(ty.span());
        quote_spanned!(at_type=> #module::Single<#ty, <#ty as ::roplat::TypeBinding<#marker>>::Passage>)
    };
    match shape {
        Shape::Single(ty) => single(ty),
        Shape::Text => quote!(#module::Text),
        Shape::Optional(inner) => {
            let inner = self::shape(language, inner);
            quote!(#module::Optional<#inner>)
        }
        Shape::List(list, element) => {
            let element = single(element);
            quote!(#module::List<#list, #element>)
        }
        Shape::End(end, _) => quote!(#module::Handle<#end>),
    }
}
