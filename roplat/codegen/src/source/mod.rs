//! Reads Rust files as far as messages need, without the compiler: [`index`] collects the items,
//! [`lookup`] follows paths, [`constants`] computes lengths and [`layouts`] lays the types out.

mod constants;
mod index;
mod layouts;
mod lookup;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use proc_macro2::Span;
use roplat_schema::Layout;

use crate::Error;
use crate::model::{Body, Definition, Field};
use crate::unit::{Docs, Unit, key, own_name};
pub use index::stem;
use index::{Index, Scope};

/// How many aliases, constants, operators and types may lie within each other.
const MAX_STEPS: usize = 256;

type Result<T> = std::result::Result<T, Error>;

/// An index, and what has been worked out from it.
struct Resolver {
    index: Index,
    steps: Cell<usize>,
    values: RefCell<HashMap<usize, i128>>,
    layouts: RefCell<HashMap<usize, Layout>>,
}

impl Resolver {
    fn error(&self, scope: &Scope, span: Span, problem: impl std::fmt::Display) -> Error {
        Error::at(&self.index.file_of(scope).path, span, problem)
    }

    /// Runs one level of a recursion that the source could make endless.
    fn step<T>(&self, scope: &Scope, span: Span, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let steps = self.steps.get();
        if steps == MAX_STEPS {
            return Err(self.error(
                scope,
                span,
                format!("this is defined by itself, or more than {MAX_STEPS} levels deep"),
            ));
        }
        self.steps.set(steps + 1);
        let result = work();
        self.steps.set(steps);
        result
    }
}

/// For each file, the stem of its outputs and their types.
pub(crate) fn read(paths: &[PathBuf]) -> Result<Vec<(String, Unit)>> {
    let resolver = Resolver {
        index: Index::read(paths)?,
        steps: Cell::new(0),
        values: RefCell::default(),
        layouts: RefCell::default(),
    };
    let Index {
        files,
        modules,
        messages,
        ..
    } = &resolver.index;
    if messages.is_empty() {
        return Err(Error::Inputs(
            "found no type with `#[roplat_msg]` in the given files".into(),
        ));
    }
    let mut units: Vec<_> = files
        .iter()
        .map(|file| (file.stem.clone(), Unit::default()))
        .collect();
    let mut definitions = HashMap::new();
    for (id, (scope, definition)) in messages.iter().enumerate() {
        let layout = resolver.message(id)?;
        units[modules[scope.module].file].1.add(&layout);
        definitions
            .entry(key(&layout))
            .or_insert((scope, definition));
    }
    for (_, unit) in &mut units {
        let mut first_uses = HashMap::new();
        for layout in &unit.types {
            let Some(name) = own_name(layout) else {
                continue;
            };
            let (scope, definition) = definitions[&key(layout)];
            let span = definition.ident.span();
            if let Some((other, other_span)) = first_uses.insert(name, (scope, span)) {
                let other = resolver.error(other, other_span, "rename one of them");
                let problem = format!(
                    "two different messages are called `{name}`, and generated code has no modules; the other is at {other}"
                );
                return Err(resolver.error(scope, span, problem));
            }
            collect_docs(definition, &mut unit.docs);
        }
    }
    Ok(units)
}

fn collect_docs(definition: &Definition, docs: &mut Docs) {
    let mut add = |path: String, own: &[String], fields: &[Field]| {
        docs.extend(
            fields
                .iter()
                .map(|field| (format!("{path}.{}", field.name), field.docs.clone())),
        );
        docs.insert(path, own.to_vec());
    };
    let name = definition.name();
    match &definition.body {
        Body::Struct(fields) => add(name, &definition.docs, fields),
        Body::Enum { variants, .. } => {
            for variant in variants {
                add(
                    format!("{name}.{}", variant.name),
                    &variant.docs,
                    &variant.fields,
                );
            }
            add(name, &definition.docs, &[]);
        }
    }
}
