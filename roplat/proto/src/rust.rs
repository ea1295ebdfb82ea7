//! Writing the Rust code: prost's types, a `Codec` for each message, and a module for each package.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use heck::ToUpperCamelCase;
use prost::Message;
use prost_build::{Config, Module};
use prost_types::{DescriptorProto, FileDescriptorProto, FileDescriptorSet};

use crate::Result;

/// The code of the wanted packages. Each file's descriptors are written to `out`.
pub fn generate(
    mut config: Config,
    files: &[FileDescriptorProto],
    is_wanted: impl Fn(&str) -> bool,
    out: &Path,
) -> Result<String> {
    let module = |file: &FileDescriptorProto| Module::from_protobuf_package_name(file.package());
    // The examples in Google's comments would be taken for doctests.
    config
        .compile_well_known_types()
        .disable_comments([".google"]);
    config.prost_path("::roplat::link::prost");
    let requests = files.iter().map(|file| (module(file), file.clone()));
    let mut packages = config.generate(requests.collect())?;

    let mut root = Tree::default();
    for (index, file) in files.iter().enumerate() {
        if !is_wanted(file.package()) {
            continue;
        }
        let descriptors = format!("roplat_descriptors_{index}.bin");
        fs::write(
            out.join(&descriptors),
            with_imports(file, files).encode_to_vec(),
        )?;
        let code = &mut root.at(&module(file)).code;
        *code += &packages.remove(&module(file)).unwrap_or_default();
        for message in &file.message_type {
            write_codecs(code, message, file.package(), "", &descriptors);
        }
    }
    Ok(root.render())
}

/// The file after all that it imports, without comments.
fn with_imports(file: &FileDescriptorProto, files: &[FileDescriptorProto]) -> FileDescriptorSet {
    let mut needed = vec![file.name()];
    let mut set = Vec::new();
    // A file comes after its imports, so one pass from the back finds them all.
    for file in files.iter().rev() {
        if needed.contains(&file.name()) {
            needed.extend(file.dependency.iter().map(String::as_str));
            set.push(FileDescriptorProto {
                source_code_info: None,
                ..file.clone()
            });
        }
    }
    set.reverse();
    FileDescriptorSet { file: set }
}

fn write_codecs(
    code: &mut String,
    message: &DescriptorProto,
    scope: &str,
    path: &str,
    descriptors: &str,
) {
    if message
        .options
        .as_ref()
        .is_some_and(|options| options.map_entry())
    {
        return;
    }
    let full_name = format!("{scope}.{}", message.name());
    let full_name = full_name.trim_start_matches('.');
    let name = match message.name().to_upper_camel_case() {
        name if name == "Self" => "Self_".into(),
        name => name,
    };
    *code += &format!(
        "::roplat::protobuf_codec!({path}{name}, {full_name:?}, include_bytes!({descriptors:?}));\n"
    );
    let inner: String = Module::from_protobuf_package_name(message.name())
        .parts()
        .collect();
    for nested in &message.nested_type {
        write_codecs(
            code,
            nested,
            full_name,
            &format!("{path}{inner}::"),
            descriptors,
        );
    }
}

#[derive(Default)]
struct Tree {
    code: String,
    children: BTreeMap<String, Tree>,
}

impl Tree {
    fn at(&mut self, module: &Module) -> &mut Self {
        module.parts().fold(self, |tree, part| {
            tree.children.entry(part.into()).or_default()
        })
    }

    fn render(self) -> String {
        const ALLOW: &str = "#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]";
        let children = self.children.into_iter();
        let children = children
            .map(|(name, tree)| format!("{ALLOW}\npub mod {name} {{\n{}}}\n", tree.render()));
        self.code + &children.collect::<String>()
    }
}
