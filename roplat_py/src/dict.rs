//! Messages as plain values, in the shape that `roplat echo --json` prints.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString};
use roplat::schema::{Decoder, Field, Kind, Layout, Primitive, Value, Variant};

use crate::Object;
use crate::codec::{Codec, Form};
use crate::memory::{blank, zeros};

/// A message as dicts, lists, numbers and strings, with the field names of the Rust type.
///
/// An enum is the name of its variant, or `{name: fields}` if that has fields.
#[pyfunction]
pub(crate) fn to_dict<'py>(message: &Object<'py>) -> PyResult<Object<'py>> {
    let codec = Codec::of(message.get_type().as_any())?;
    let bytes = codec.item.with_bytes(message, |bytes| Ok(bytes.to_vec()))?;
    decode(message.py(), &Decoder::new(&codec.schema), &bytes)
}

/// The plain value of some bytes.
pub(crate) fn decode<'py>(
    py: Python<'py>,
    decoder: &Decoder,
    bytes: &[u8],
) -> PyResult<Object<'py>> {
    match decoder.decode(bytes) {
        Ok(value) => plain(py, value),
        Err(cause) => Err(PyValueError::new_err(format!(
            "the value is invalid: {cause}"
        ))),
    }
}

fn plain<'py>(py: Python<'py>, value: Value<'_>) -> PyResult<Object<'py>> {
    let dict = |entries: &mut dyn Iterator<Item = (&str, Value<'_>)>| {
        let dict = PyDict::new(py);
        for (name, value) in entries {
            dict.set_item(name, plain(py, value)?)?;
        }
        Ok(dict.into_any())
    };
    match value {
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value @ ..0) => (value as i64).into_bound_py_any(py),
        Value::Int(value) => (value as u64).into_bound_py_any(py),
        Value::F32(value) => value.into_bound_py_any(py),
        Value::F64(value) => value.into_bound_py_any(py),
        Value::Str(text) => text.into_bound_py_any(py),
        Value::List(items) => {
            let items: PyResult<Vec<_>> = items.map(|item| plain(py, item)).collect();
            Ok(PyList::new(py, items?)?.into_any())
        }
        Value::Struct(mut fields) => dict(&mut fields),
        Value::Variant(name, fields) if fields.len() == 0 => name.into_bound_py_any(py),
        Value::Variant(name, fields) => dict(&mut [(name, Value::Struct(fields))].into_iter()),
        Value::Frame(header, data) => {
            dict(&mut [("header", *header), ("data", Value::List(data))].into_iter())
        }
    }
}

/// The message for what `to_dict` gives. Fields that are left out are blank.
///
/// An unknown field, a number out of range or a wrong length raises, and names the field.
#[pyfunction]
pub(crate) fn from_dict<'py>(
    message_type: &Object<'py>,
    value: &Object<'py>,
) -> PyResult<Object<'py>> {
    let codec = Codec::of(message_type)?;
    if codec.form != Form::Fixed {
        return Err(PyTypeError::new_err("only fixed-size messages have dicts"));
    }
    let bytes = encode(&codec.item.layout, value)?;
    codec.item.instance(value.py(), &bytes)
}

/// The bytes of a plain value.
pub(crate) fn encode(layout: &Layout, value: &Object<'_>) -> PyResult<Vec<u8>> {
    let mut bytes = zeros(layout.size())?;
    write(layout, value, &mut bytes).map_err(|Mistake { path, cause }| {
        let py = value.py();
        let text = format!("{}{path}: {}", layout.name(), cause.value(py));
        match cause.is_instance_of::<PyTypeError>(py) {
            true => PyTypeError::new_err(text),
            false if cause.is_instance_of::<PyException>(py) => PyValueError::new_err(text),
            false => cause,
        }
    })?;
    Ok(bytes)
}

/// What is wrong with a value, and where in it.
struct Mistake {
    path: String,
    cause: PyErr,
}

impl Mistake {
    fn value(text: String) -> Self {
        PyValueError::new_err(text).into()
    }

    fn within(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

impl From<PyErr> for Mistake {
    fn from(cause: PyErr) -> Self {
        let path = String::new();
        Self { path, cause }
    }
}

/// Writes `value` at the start of `bytes`, which are zero.
fn write(layout: &Layout, value: &Object<'_>, bytes: &mut [u8]) -> Result<(), Mistake> {
    let fit = |len: usize, capacity: usize, bytes: &mut [u8]| {
        if len > capacity {
            let text = format!("a length of {len} is past the capacity of {capacity}");
            return Err(Mistake::value(text));
        }
        write_integer(Primitive::U32, len as i128, bytes);
        Ok(())
    };
    match layout.kind() {
        Kind::Primitive(primitive) => write_number(primitive, value, bytes),
        Kind::Array { element, len } => match value.len()? {
            given if given == len => write_items(element, value, len, bytes),
            given => Err(Mistake::value(format!("{len} items are due, not {given}"))),
        },
        Kind::Vec { element, capacity } => {
            let len = value.len()?;
            fit(len, capacity, bytes)?;
            write_items(element, value, len, &mut bytes[layout.data_offset()..])
        }
        Kind::Str { capacity } => {
            let text: String = value.extract()?;
            fit(text.len(), capacity, bytes)?;
            bytes[layout.data_offset()..][..text.len()].copy_from_slice(text.as_bytes());
            Ok(())
        }
        Kind::Struct { fields, .. } => write_fields(fields, value, bytes),
        Kind::Enum { tag, variants, .. } => {
            let (variant, fields) = variant(variants, value)?;
            write_integer(tag, variant.tag(), bytes);
            write_fields(variant.fields(), &fields, bytes)
                .map_err(|mistake| mistake.within(&format!(".{}", variant.name())))
        }
    }
}

fn write_number(kind: Primitive, value: &Object<'_>, bytes: &mut [u8]) -> Result<(), Mistake> {
    // JSON has strings for these.
    let float = || match value.cast::<PyString>().map(|text| text.to_str()) {
        Ok(Ok("NaN")) => Ok(f64::NAN),
        Ok(Ok("Infinity")) => Ok(f64::INFINITY),
        Ok(Ok("-Infinity")) => Ok(f64::NEG_INFINITY),
        _ => value.extract::<f64>(),
    };
    let bits = match (kind, kind.range()) {
        (Primitive::Bool, _) => value.extract::<bool>()?.into(),
        (Primitive::F32, _) => (float()? as f32).to_bits().into(),
        (_, None) => float()?.to_bits().into(),
        (_, Some((least, most))) => match value.extract::<i128>()? {
            integer if (least..=most).contains(&integer) => integer,
            integer => return Err(Mistake::value(format!("{integer} is no {}", kind.name()))),
        },
    };
    write_integer(kind, bits, bytes);
    Ok(())
}

fn write_integer(kind: Primitive, value: i128, bytes: &mut [u8]) {
    bytes[..kind.size()].copy_from_slice(&value.to_le_bytes()[..kind.size()]);
}

fn write_items(
    element: &Layout,
    items: &Object<'_>,
    len: usize,
    bytes: &mut [u8],
) -> Result<(), Mistake> {
    (0..len).try_for_each(|index| {
        let target = &mut bytes[index * element.size()..];
        write(element, &items.get_item(index)?, target)
            .map_err(|mistake| mistake.within(&format!("[{index}]")))
    })
}

fn write_fields(fields: &[Field], value: &Object<'_>, bytes: &mut [u8]) -> Result<(), Mistake> {
    let given = value.cast::<PyMapping>().map_err(PyErr::from)?;
    for name in given.keys()? {
        let name: String = name.extract()?;
        if !fields.iter().any(|field| field.name() == name) {
            return Err(Mistake::value(format!("there is no field {name:?}")));
        }
    }
    for field in fields {
        let target = &mut bytes[field.offset()..];
        if given.contains(field.name())? {
            write(field.layout(), &given.get_item(field.name())?, target)
                .map_err(|mistake| mistake.within(&format!(".{}", field.name())))?;
        } else {
            blank(field.layout(), target);
        }
    }
    Ok(())
}

/// The variant that `"Name"` or `{"Name": fields}` means, and its fields.
fn variant<'a, 'py>(
    variants: &'a [Variant],
    value: &Object<'py>,
) -> Result<(&'a Variant, Object<'py>), Mistake> {
    let (name, fields): (String, _) = match value.cast::<PyMapping>() {
        Ok(mapping) if mapping.len()? == 1 => mapping.items()?.get_item(0)?.extract()?,
        _ => (value.extract()?, PyDict::new(value.py()).into_any()),
    };
    match variants.iter().find(|variant| variant.name() == name) {
        Some(variant) => Ok((variant, fields)),
        None => Err(Mistake::value(format!("there is no variant {name:?}"))),
    }
}
