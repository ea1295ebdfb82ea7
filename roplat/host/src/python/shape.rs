//! Each form of value as a Python object, and back.

use std::any::Any;
use std::marker::PhantomData;
use std::slice;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyImportError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use roplat::comm::{Consumer, Producer, Publisher, Shareable, Subscriber};
use roplat::opaque::{ByBus, InPlace, Opaque, bus};
use roplat::schema::{Layout, Message};
use roplat_py::{Class, RawEnd, to_python_error};

use super::interpreter::{Object, support};
use crate::values::{Gate, for_tuples};

type Value<'py> = Bound<'py, PyAny>;

/// Converts one value.
pub trait Shape: Sized {
    type Value;

    /// `classes` maps layouts to the crate's classes.
    fn new(classes: &Value<'_>) -> PyResult<Self>;

    fn give<'py>(&self, py: Python<'py>, value: Self::Value) -> PyResult<Value<'py>>;

    fn take(&self, object: &Value<'_>) -> PyResult<Self::Value>;
}

/// Converts all arguments of a call, or all that it returns.
pub trait Shapes: Sized {
    type Values;
    const COUNT: usize;

    fn new(classes: &Value<'_>) -> PyResult<Self>;

    fn call<'py>(&self, function: &Value<'py>, values: Self::Values) -> PyResult<Value<'py>>;

    /// Reads `None` as no value, any object as one, and a tuple as several.
    fn take(&self, returned: &Value<'_>) -> PyResult<Self::Values>;
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, reason = "the empty tuple converts nothing")]
        impl<$($name: Shape),*> Shapes for ($($name,)*) {
            type Values = ($($name::Value,)*);
            const COUNT: usize = <[usize]>::len(&[$($index),*]);

            fn new(classes: &Value<'_>) -> PyResult<Self> {
                Ok(($($name::new(classes)?,)*))
            }

            #[inline]
            fn call<'py>(&self, function: &Value<'py>, values: Self::Values) -> PyResult<Value<'py>> {
                function.call1(($(self.$index.give(function.py(), values.$index)?,)*))
            }

            #[inline]
            fn take(&self, returned: &Value<'_>) -> PyResult<Self::Values> {
                let members = members(returned, Self::COUNT)?;
                Ok(($(self.$index.take(&members[$index])?,)*))
            }
        }
    };
}

for_tuples!(tuple);

#[inline]
fn members<'a, 'py>(returned: &'a Value<'py>, count: usize) -> PyResult<&'a [Value<'py>]> {
    let expected = match (count, returned.cast::<PyTuple>()) {
        (0, _) if returned.is_none() => return Ok(&[]),
        (1, _) => return Ok(slice::from_ref(returned)),
        (2.., Ok(tuple)) if tuple.len() == count => return Ok(tuple.as_slice()),
        (0, _) => "None".to_owned(),
        _ => format!("a tuple of {count}"),
    };
    let problem = format!(
        "expected {expected}, not this {}",
        returned.get_type().name()?
    );
    Err(PyTypeError::new_err(problem))
}

/// A number or a message, which crosses by the passage `P`.
pub struct Single<T, P>(Option<Class>, Gate<T>, PhantomData<P>);

impl<T: Message> Single<T, InPlace> {
    fn class(&self) -> &Class {
        self.0.as_ref().expect("a transparent message has a class")
    }
}

/// Runs `$body` with `$number` as each type that is a plain Python number.
macro_rules! for_numbers {
    ($number:ident => $body:block) => {
        for_numbers!($number => $body; bool f32 f64 i8 i16 i32 i64 u8 u16 u32 u64)
    };
    ($number:ident => $body:block; $($each:ty)*) => {{
        $({ type $number = $each; $body })*
    }};
}

impl<T: Message> Shape for Single<T, InPlace> {
    type Value = T;

    fn new(classes: &Value<'_>) -> PyResult<Self> {
        let class = classes.get_item(text(T::LAYOUT)).map_err(|_| {
            PyImportError::new_err(format!(
                "Python has no class for {}: give the file that defines it to `Build::new` in build.rs",
                T::LAYOUT.name()
            ))
        })?;
        Ok(Self(
            Some(Class::new(class.cast_into()?, T::LAYOUT)?),
            Gate::new(),
            PhantomData,
        ))
    }

    #[inline]
    fn give<'py>(&self, py: Python<'py>, value: T) -> PyResult<Value<'py>> {
        for_numbers!(Number => {
            if let Some(number) = <dyn Any>::downcast_ref::<Number>(&value) {
                return number.into_bound_py_any(py);
            }
        });
        // SAFETY: the value outlives the slice, whose bytes are only copied.
        let bytes = unsafe { slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
        self.class().instance(py, bytes)
    }

    #[inline]
    fn take(&self, object: &Value<'_>) -> PyResult<T> {
        let mut value = None::<T>;
        for_numbers!(Number => {
            if let Some(number) = <dyn Any>::downcast_mut::<Option<Number>>(&mut value) {
                *number = Some(object.extract()?);
            }
        });
        if let Some(number) = value {
            return Ok(number);
        }
        self.class().with_bytes(object, |bytes| {
            // SAFETY: the class has checked the size.
            unsafe { self.1.admit(bytes.as_ptr()) }
                .map_err(|error| PyValueError::new_err(error.to_string()))
        })
    }
}

impl<T: Opaque> Shape for Single<T, ByBus> {
    type Value = T;

    fn new(_: &Value<'_>) -> PyResult<Self> {
        Ok(Self(None, Gate::UNUSED, PhantomData))
    }

    #[inline]
    fn give<'py>(&self, py: Python<'py>, value: T) -> PyResult<Value<'py>> {
        // SAFETY: it is taken at once, and Python checks the type of whatever it uses.
        unsafe { bus::send(value) };
        Ok(bus::take::<Object>().bind(py))
    }

    #[inline]
    fn take(&self, object: &Value<'_>) -> PyResult<T> {
        if object.is_none() {
            let problem = format!(
                "expected a {0}, not None; to allow that, declare `Option<{0}>`",
                T::NAME
            );
            return Err(PyTypeError::new_err(problem));
        }
        bus::put(Object::new(object));
        // SAFETY: any object suits an opaque message of Python.
        Ok(unsafe { bus::receive() })
    }
}

/// A `String`, as a `str`.
pub struct Text;

impl Shape for Text {
    type Value = String;

    fn new(_: &Value<'_>) -> PyResult<Self> {
        Ok(Self)
    }

    fn give<'py>(&self, py: Python<'py>, value: String) -> PyResult<Value<'py>> {
        Ok(PyString::new(py, &value).into_any())
    }

    fn take(&self, object: &Value<'_>) -> PyResult<String> {
        object.extract()
    }
}

/// An `Option`, as its value or `None`.
pub struct Optional<S>(S);

impl<S: Shape> Shape for Optional<S> {
    type Value = Option<S::Value>;

    fn new(classes: &Value<'_>) -> PyResult<Self> {
        S::new(classes).map(Self)
    }

    fn give<'py>(&self, py: Python<'py>, value: Self::Value) -> PyResult<Value<'py>> {
        value.map_or_else(
            || Ok(py.None().into_bound(py)),
            |value| self.0.give(py, value),
        )
    }

    fn take(&self, object: &Value<'_>) -> PyResult<Self::Value> {
        (!object.is_none()).then(|| self.0.take(object)).transpose()
    }
}

/// A `Vec` or a `Batch`, as a `list`. Any iterable converts back.
pub struct List<C, S>(S, PhantomData<fn() -> C>);

impl<C: IntoIterator<Item = S::Value> + FromIterator<S::Value>, S: Shape> Shape for List<C, S> {
    type Value = C;

    fn new(classes: &Value<'_>) -> PyResult<Self> {
        Ok(Self(S::new(classes)?, PhantomData))
    }

    fn give<'py>(&self, py: Python<'py>, values: C) -> PyResult<Value<'py>> {
        let list = PyList::empty(py);
        for value in values {
            list.append(self.0.give(py, value)?)?;
        }
        Ok(list.into_any())
    }

    fn take(&self, object: &Value<'_>) -> PyResult<C> {
        object.try_iter()?.map(|item| self.0.take(&item?)).collect()
    }
}

/// A channel end, as the package's class of the same name. It holds the end's message type.
pub struct Handle<E>(Option<Py<PyAny>>, PhantomData<fn() -> E>);

macro_rules! ends {
    ($($end:ident($raw:ident))*) => {$(
        impl<T: Shareable + ?Sized> Shape for Handle<$end<T>> {
            type Value = $end<T>;

            fn new(classes: &Value<'_>) -> PyResult<Self> {
                let schema = T::schema();
                let layouts = (classes, schema.head().map(text), schema.element().map(text));
                let payload = support(classes.py())?.call_method1("payload", layouts)?;
                Ok(Self(payload.extract()?, PhantomData))
            }

            fn give<'py>(&self, py: Python<'py>, end: $end<T>) -> PyResult<Value<'py>> {
                roplat_py::into_python(py, end.into_raw(), self.0.as_ref().map(|class| class.bind(py)))
            }

            fn take(&self, object: &Value<'_>) -> PyResult<$end<T>> {
                match roplat_py::from_python(object)? {
                    RawEnd::$raw(raw) => $end::from_raw(*raw).map_err(to_python_error),
                    _ => Err(PyTypeError::new_err(concat!("expected a ", stringify!($end)))),
                }
            }
        }
    )*};
}

ends!(Producer(Writer) Consumer(Reader) Publisher(Writer) Subscriber(Reader));

/// What generated classes have in `_roplat_layout_`.
fn text(layout: &Layout) -> String {
    format!("{layout:#}")
}
