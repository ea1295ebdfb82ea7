//! Seeded message definitions, as Rust source.

use fastrand::Rng;

use crate::schema::Primitive;

/// A type as a field names it.
#[derive(Clone)]
pub struct Type {
    pub text: String,
    /// Its size is zero, so C has no such field.
    pub empty: bool,
    /// A hand-written ctypes class can express it.
    pub plain: bool,
    /// Roughly how many fields it expands to, which keeps layouts within their limits.
    weight: usize,
}

pub struct Definition {
    pub ty: Type,
    pub source: String,
    /// One unnamed entry for a struct, else one for each variant.
    pub records: Vec<Record>,
}

pub struct Record {
    pub variant: Option<String>,
    pub fields: Vec<Field>,
}

pub struct Field {
    /// `f0` or `0`.
    pub rust: String,
    /// `f0` or `_0`.
    pub name: String,
    pub ty: Type,
}

pub fn definitions(seed: u64, count: usize) -> Vec<Definition> {
    let mut maker = Maker {
        rng: Rng::with_seed(seed),
        made: Vec::new(),
    };
    for index in 0..count {
        let definition = maker.definition(format!("T{index}"));
        maker.made.push(definition);
    }
    maker.made
}

struct Maker {
    rng: Rng,
    made: Vec<Definition>,
}

impl Maker {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn ty(&mut self) -> Type {
        let number = self.rng.usize(1..6);
        match self.rng.u32(..12) {
            0 | 1 => {
                let (element, len) = (self.element(), number - 1);
                Type {
                    text: format!("[{}; {len}]", element.text),
                    empty: len == 0,
                    ..element
                }
            }
            2 => Type {
                text: format!("BoundedStr<{number}>"),
                empty: false,
                plain: false,
                weight: 1,
            },
            3 => {
                let element = self.element();
                Type {
                    text: format!("BoundedVec<{}, {number}>", element.text),
                    plain: false,
                    ..element
                }
            }
            4..8 if self.made.iter().any(|made| made.ty.weight < 30) => {
                let light: Vec<_> = self
                    .made
                    .iter()
                    .filter(|made| made.ty.weight < 30)
                    .collect();
                self.rng.choice(light).unwrap().ty.clone()
            }
            _ => Type {
                text: self.rng.choice(Primitive::ALL).unwrap().to_string(),
                empty: false,
                plain: true,
                weight: 1,
            },
        }
    }

    fn element(&mut self) -> Type {
        std::iter::repeat_with(|| self.ty())
            .find(|ty| !ty.empty)
            .unwrap()
    }

    /// At most `most` fields, and their source with its brackets.
    fn fields(&mut self, most: usize) -> (Vec<Field>, String) {
        let named = self.rng.bool();
        let field = |index: usize| {
            let (rust, name) = if named {
                (format!("f{index}"), format!("f{index}"))
            } else {
                (index.to_string(), format!("_{index}"))
            };
            (rust, name)
        };
        let fields: Vec<_> = (0..self.rng.usize(..=most))
            .map(field)
            .map(|(rust, name)| Field {
                rust,
                name,
                ty: self.ty(),
            })
            .collect();
        let list = join(&fields, |field| {
            if named {
                format!("{}: {}", field.rust, field.ty.text)
            } else {
                field.ty.text.clone()
            }
        });
        (
            fields,
            if named {
                format!("{{ {list} }}")
            } else {
                format!("({list})")
            },
        )
    }

    fn definition(&mut self, name: String) -> Definition {
        let aligned = self.one_in(7);
        let align = if aligned {
            format!(", align({})", 2 << self.rng.u32(..6))
        } else {
            String::new()
        };
        let version = if self.one_in(5) {
            self.rng.u32(2..9)
        } else {
            1
        };
        let is_struct = self.rng.u32(..5) < 3;
        let (repr, item, records) = if is_struct {
            let (fields, body) = self.fields(5);
            let end = if body.ends_with(')') { ";" } else { "" };
            (
                "C".to_owned(),
                format!("struct {name} {body}{end}"),
                vec![Record {
                    variant: None,
                    fields,
                }],
            )
        } else {
            self.enumeration(&name)
        };
        let types = || {
            records
                .iter()
                .flat_map(|record| &record.fields)
                .map(|field| &field.ty)
        };
        let ty = Type {
            text: name,
            empty: is_struct && types().all(|ty| ty.empty),
            plain: is_struct && !aligned && types().all(|ty| ty.plain),
            weight: 1 + types().map(|ty| ty.weight).sum::<usize>(),
        };
        let source =
            format!("#[roplat::roplat_msg(version = {version})]\n#[repr({repr}{align})]\n{item}\n");
        Definition {
            ty,
            source,
            records,
        }
    }

    fn enumeration(&mut self, name: &str) -> (String, String, Vec<Record>) {
        let int = self
            .rng
            .choice(["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"])
            .unwrap();
        let (with_data, bare_c) = (!self.one_in(4), self.one_in(3));
        // Explicit tags keep clear of each other and of 0, leaving room for the implicit ones.
        let mut tag = if int.starts_with('i') { 0 } else { 100 };
        let (mut records, mut variants) = (Vec::new(), Vec::new());
        for index in 0..self.rng.usize(1..5) {
            let (fields, body) = if with_data {
                self.fields(3)
            } else {
                Default::default()
            };
            tag -= self.rng.i32(5..20);
            // Rust allows discriminants beside data only where the tag's type is named.
            let explicit = !(bare_c && with_data) && self.rng.bool();
            variants.push(format!(
                "V{index}{body}{}",
                if explicit {
                    format!(" = {tag}")
                } else {
                    String::new()
                }
            ));
            records.push(Record {
                variant: Some(format!("V{index}")),
                fields,
            });
        }
        let has_fields = records.iter().any(|record| !record.fields.is_empty());
        let repr = match (bare_c, has_fields && self.rng.bool()) {
            (true, _) => "C".to_owned(),
            (false, true) => format!("C, {int}"),
            (false, false) => int.to_owned(),
        };
        (
            repr,
            format!("enum {name} {{ {} }}", variants.join(", ")),
            records,
        )
    }
}

pub fn join<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(", ")
}
