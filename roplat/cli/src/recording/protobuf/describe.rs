//! The descriptor from which other programs decode the messages.

use std::collections::HashSet;

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto,
    FieldOptions, FileDescriptorProto, FileDescriptorSet, OneofDescriptorProto,
};
use roplat::schema::Primitive;

use super::{Mapping, Part, Record};

impl Mapping {
    /// The full name of the message, and a serialised `FileDescriptorSet` that has it.
    ///
    /// `id` is the schema's. It is part of the package's name, since some readers put the types of
    /// all channels into one pool.
    pub(crate) fn describe(&self, id: u64) -> (String, Vec<u8>) {
        let mut file = File {
            package: format!("roplat.m{id:016x}"),
            messages: Vec::new(),
            names: Scope::default(),
        };
        let name = file.record(&self.root);
        // It is proto2, in which an enum needs no zero.
        let file = FileDescriptorProto {
            name: Some(format!("{}.proto", file.package)),
            package: Some(file.package),
            message_type: file.messages,
            ..Default::default()
        };
        let set = FileDescriptorSet { file: vec![file] };
        (name[1..].into(), set.encode_to_vec())
    }
}

struct File {
    package: String,
    messages: Vec<DescriptorProto>,
    names: Scope,
}

impl File {
    /// Adds a message unless it is there already, and gives its absolute name.
    fn add(&mut self, name: &str, mut message: DescriptorProto) -> String {
        let is_same = |known: &&DescriptorProto| {
            known.name() == name
                && (&known.field, &known.enum_type) == (&message.field, &message.enum_type)
        };
        if self.messages.iter().any(|known| is_same(&known)) {
            return format!(".{}.{name}", self.package);
        }
        let name = message.name.insert(self.names.declare(name));
        let absolute = format!(".{}.{name}", self.package);
        self.messages.push(message);
        absolute
    }

    fn record(&mut self, record: &Record) -> String {
        let (mut message, mut names) = (DescriptorProto::default(), Scope::default());
        for (number, field) in record.numbered() {
            let name = Some(names.declare(&field.name));
            message.field.push(FieldDescriptorProto {
                json_name: name.clone(),
                name,
                number: Some(number as i32),
                oneof_index: record.choice.as_ref().map(|_| 0),
                ..self.field(&field.part)
            });
        }
        if record.choice.is_some() {
            message.oneof_decl.push(OneofDescriptorProto {
                name: Some(names.declare("variant")),
                options: None,
            });
        }
        self.add(&record.name, message)
    }

    /// The values of a protobuf enum belong to the scope around it, so each enum gets a message.
    fn enumeration(&mut self, name: &str, values: &[(String, i32)]) -> String {
        let mut names = Scope::default();
        let value = |(name, number): &(String, i32)| EnumValueDescriptorProto {
            name: Some(names.declare(name)),
            number: Some(*number),
            options: None,
        };
        let value = values.iter().map(value).collect();
        let inner = names.declare("Enum");
        let message = DescriptorProto {
            enum_type: vec![EnumDescriptorProto {
                name: Some(inner.clone()),
                value,
                ..Default::default()
            }],
            ..Default::default()
        };
        format!("{}.{inner}", self.add(name, message))
    }

    fn field(&mut self, part: &Part) -> FieldDescriptorProto {
        let (kind, type_name) = match part {
            Part::List { item, .. } => {
                return FieldDescriptorProto {
                    label: Some(Label::Repeated.into()),
                    options: item.is_packed().then(|| FieldOptions {
                        packed: Some(true),
                        ..Default::default()
                    }),
                    ..self.field(item)
                };
            }
            Part::Number(primitive) => (scalar(*primitive), None),
            Part::Text(_) => (Type::String, None),
            Part::Bytes(_) => (Type::Bytes, None),
            Part::Named { name, values, .. } => (Type::Enum, Some(self.enumeration(name, values))),
            Part::Record(record) => (Type::Message, Some(self.record(record))),
        };
        FieldDescriptorProto {
            label: Some(Label::Optional.into()),
            r#type: Some(kind.into()),
            type_name,
            ..Default::default()
        }
    }
}

fn scalar(primitive: Primitive) -> Type {
    match primitive {
        Primitive::Bool => Type::Bool,
        Primitive::U8 | Primitive::U16 | Primitive::U32 => Type::Uint32,
        Primitive::U64 => Type::Uint64,
        Primitive::I8 | Primitive::I16 | Primitive::I32 => Type::Sint32,
        Primitive::I64 => Type::Sint64,
        Primitive::F32 => Type::Float,
        Primitive::F64 => Type::Double,
    }
}

/// Names that are distinct, and ASCII as protobuf demands.
#[derive(Default)]
struct Scope(HashSet<String>);

impl Scope {
    fn declare(&mut self, name: &str) -> String {
        let spell = |letter: char| match letter.is_ascii() {
            true => letter.to_string(),
            false => format!("u{:04x}", u32::from(letter)),
        };
        let plain: String = name.chars().map(spell).collect();
        let numbered = (2..).map(|number| format!("{plain}_{number}"));
        let mut candidates = std::iter::once(plain.clone()).chain(numbered);
        (candidates.find(|name| self.0.insert(name.clone()))).expect("the candidates never end")
    }
}
