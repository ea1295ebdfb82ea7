//! A ctypes class: making its instances from bytes, and reading bytes from them.

use std::ptr;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use roplat::schema::{Kind, Layout};

use crate::buffer::Buffer;
use crate::cell::GilCell;
use crate::codec::types;

/// No larger instance is made ahead of its use.
const MAX_SPARE: usize = 1 << 20;

/// A ctypes class, and the layout of its values.
pub struct Class {
    pub(crate) class: Py<PyType>,
    pub(crate) layout: Layout,
    /// The constructor of ctypes itself, so that no `__new__` or `__init__` of the user's runs.
    allocate: ffi::newfunc,
    no_arguments: Py<PyTuple>,
    spare: GilCell<Option<Py<PyAny>>>,
}

impl Class {
    /// The caller has made sure that `class` has this layout.
    pub fn new(class: Bound<'_, PyType>, layout: &Layout) -> PyResult<Self> {
        let py = class.py();
        let ctypes = py.import("ctypes")?;
        for base in ["Structure", "Array", "_SimpleCData"] {
            let base = ctypes.getattr(base)?.cast_into::<PyType>()?;
            // SAFETY: both are live type objects.
            let allocate = unsafe {
                let is_base = ffi::PyType_IsSubtype(class.as_type_ptr(), base.as_type_ptr()) == 1;
                (*base.as_type_ptr()).tp_new.filter(|_| is_base)
            };
            if let Some(allocate) = allocate {
                return Ok(Self {
                    class: class.unbind(),
                    layout: layout.clone(),
                    allocate,
                    no_arguments: PyTuple::empty(py).unbind(),
                    spare: GilCell::default(),
                });
            }
        }
        Err(PyTypeError::new_err(format!("{class} is no ctypes type")))
    }

    pub(crate) fn size(&self) -> usize {
        self.layout.size()
    }

    fn blank<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (class, arguments) = (self.class.as_ptr().cast(), self.no_arguments.as_ptr());
        // SAFETY: the constructor is that of a base of the class, and gives a new reference.
        unsafe {
            Bound::from_owned_ptr_or_err(py, (self.allocate)(class, arguments, ptr::null_mut()))
        }
    }

    /// Allocates the next [`instance`](Self::instance) ahead of time.
    #[inline(always)]
    pub fn prepare(&self, py: Python<'_>) -> PyResult<()> {
        let spare = self.spare.get(py);
        if spare.borrow().is_none() && self.size() <= MAX_SPARE {
            spare.replace(Some(self.blank(py)?.unbind()));
        }
        Ok(())
    }

    /// A new instance with a copy of the first bytes of `bytes`.
    #[inline]
    pub fn instance<'py>(&self, py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        let bytes = &bytes[..self.size()];
        let instance = match self.spare.get(py).take() {
            Some(spare) => spare.into_bound(py),
            None => self.blank(py)?,
        };
        Buffer::with(&instance, ffi::PyBUF_WRITABLE, |buffer| {
            self.check_size(buffer, &instance)?;
            // SAFETY: the new instance has that many bytes, and nobody else has seen it.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.start(), bytes.len()) };
            Ok(())
        })?;
        Ok(instance)
    }

    /// Lends the bytes of `value` to `work`, if it is a value of this type.
    #[inline(always)]
    pub fn with_bytes<T>(
        &self,
        value: &Bound<'_, PyAny>,
        work: impl FnOnce(&[u8]) -> PyResult<T>,
    ) -> PyResult<T> {
        let converted;
        let value = if value.get_type_ptr().cast() == self.class.as_ptr() {
            value
        } else {
            converted = self.convert(value)?;
            &converted
        };
        Buffer::with(value, ffi::PyBUF_SIMPLE, |buffer| {
            self.check_size(buffer, value)?;
            work(&buffer.bytes(value.py())?)
        })
    }

    /// Admits subclasses, other classes with the same layout, and plain values where no struct is due.
    #[inline(never)]
    fn convert<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = value.py();
        let is_record = matches!(self.layout.kind(), Kind::Struct { .. } | Kind::Enum { .. });
        let is_ctypes = Buffer::is_offered_by(value) && value.hasattr("_b_base_")?;
        if !is_record && !is_ctypes {
            return self.instance(py, &crate::dict::encode(&self.layout, value)?);
        }
        types(py)?.call_method1("check_value", (value, &self.class))?;
        Ok(value.clone())
    }

    #[inline(always)]
    fn check_size(&self, buffer: &Buffer, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if buffer.len() == self.size() {
            return Ok(());
        }
        Err(PyTypeError::new_err(format!(
            "{} has {} bytes, and the channel's {} has {}",
            value.get_type(),
            buffer.len(),
            self.layout.name(),
            self.size()
        )))
    }
}
