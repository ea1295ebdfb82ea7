//! Payloads that offer the buffer protocol.

use std::cell::Ref;
use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::exceptions::{PyAttributeError, PyBufferError, PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyMemoryView, PyRange, PySlice};
use pyo3::{PyClass, ffi, intern};

use crate::Object;
use crate::cell::GilCell;
use crate::codec::{Codec, Form};
use crate::dict::decode;
use crate::error::{exception, to_python_error};
use crate::memory::Memory;

/// A message or an array of items. `numpy.asarray` and `memoryview` show it without a copy.
#[pyclass(frozen, subclass, generic, module = "roplat")]
pub(crate) struct View {
    pub codec: Arc<Codec>,
    /// Shared with each export, so none dangles. It is let go on release, unless it has `escaped`.
    memory: GilCell<Option<Arc<Memory>>>,
    released: AtomicBool,
    /// Whether something may use the memory while it holds this object, and not an export.
    escaped: AtomicBool,
    /// A copy of a frame's header, so that keeping it keeps no block.
    header: Option<Py<PyAny>>,
    /// `None` for one fixed-size message.
    pub elements: Option<usize>,
    writable: bool,
}

/// The owner of one exported buffer.
#[pyclass(frozen, module = "roplat")]
struct Export {
    memory: Arc<Memory>,
    codec: Arc<Codec>,
    shape: Vec<isize>,
}

impl View {
    fn new(codec: &Arc<Codec>, memory: Memory, elements: Option<usize>, writable: bool) -> Self {
        Self {
            codec: Arc::clone(codec),
            memory: GilCell::new(Some(Arc::new(memory))),
            released: AtomicBool::new(false),
            escaped: AtomicBool::new(false),
            header: None,
            elements,
            writable,
        }
    }

    pub fn of_payload(
        py: Python<'_>,
        codec: &Arc<Codec>,
        memory: Memory,
        writable: bool,
    ) -> PyResult<Self> {
        let bytes = memory.bytes();
        let header = codec.header.as_ref();
        let header = header.map(|class| class.instance(py, bytes)).transpose()?;
        let elements = (codec.form != Form::Fixed)
            .then(|| (bytes.len() - codec.data_offset()) / codec.item.size());
        Ok(Self {
            header: header.map(Bound::unbind),
            ..Self::new(codec, memory, elements, writable)
        })
    }

    /// An array of so many fixed-size messages.
    pub fn of_batch(codec: &Arc<Codec>, (memory, messages): (Memory, usize)) -> Self {
        Self::new(codec, memory, Some(messages), true)
    }

    pub fn into_object<T: PyClass<BaseType = Self>>(
        self,
        py: Python<'_>,
        subclass: T,
    ) -> PyResult<Bound<'_, T>> {
        Bound::new(py, PyClassInitializer::from(self).add_subclass(subclass))
    }

    /// The memory. No Python code may run before it is let go.
    pub fn memory<'a>(&'a self, py: Python<'a>) -> PyResult<Ref<'a, Arc<Memory>>> {
        let memory = Ref::filter_map(self.memory.get(py).borrow(), Option::as_ref).ok();
        match memory.filter(|_| !self.released.load(Relaxed)) {
            Some(memory) if !memory.is_inherited() => Ok(memory),
            Some(inherited) => {
                drop(inherited);
                Err(to_python_error(roplat::Error::Forked))
            }
            None => {
                let text = "this view was committed, or its `with` block has ended";
                Err(exception("Closed", text.into()))
            }
        }
    }

    /// Ends the use of this object, and gives up its share of the memory. Its arrays stay valid.
    pub fn release(&self, py: Python<'_>) -> Option<Arc<Memory>> {
        let memory = self.memory.get(py);
        self.released.store(true, Relaxed);
        match self.escaped.load(Relaxed) {
            true => memory.borrow().clone(),
            false => memory.take(),
        }
    }

    /// A copy of the message or element at `offset`.
    fn item_at<'py>(&self, py: Python<'py>, offset: usize) -> PyResult<Object<'py>> {
        let memory = Arc::clone(&*self.memory(py)?);
        self.codec.item.instance(py, &memory.bytes()[offset..])
    }

    pub fn write(&self, py: Python<'_>, offset: usize, bytes: &[u8]) -> PyResult<()> {
        self.memory(py).map(|memory| memory.write(offset, bytes))
    }

    fn len(&self) -> PyResult<usize> {
        self.elements.ok_or_else(|| {
            let name = self.codec.schema.name();
            PyTypeError::new_err(format!("a {name} has no elements; use `.value`"))
        })
    }

    /// Where an element lies. A negative index counts from the end.
    fn offset_of(&self, index: isize) -> PyResult<usize> {
        let len = self.len()? as isize;
        match if index < 0 { index + len } else { index } {
            index if (0..len).contains(&index) => {
                Ok(self.codec.data_offset() + index as usize * self.codec.item.size())
            }
            _ => Err(PyIndexError::new_err("index out of range")),
        }
    }

    /// A fixed-size message that lies in this memory.
    pub fn value_in_place<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let (py, this) = (slf.py(), slf.get());
        this.check_fixed()?;
        (this.codec.item.class.bind(py)).call_method1(intern!(py, "from_buffer"), (slf,))
    }

    /// Overwrites a fixed-size message.
    pub fn set_value(&self, value: &Object<'_>) -> PyResult<()> {
        self.check_fixed()?;
        (self.codec.item).with_bytes(value, |bytes| self.write(value.py(), 0, bytes))
    }

    /// Overwrites the header with `value`.
    pub fn set_header(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let header = self.header(value.py())?;
        let class = self.codec.header.as_ref().expect("there is a header");
        let target = PyMemoryView::from(&header)?.call_method1("cast", ("B",))?;
        class.with_bytes(value, |bytes| {
            target.set_item(PySlice::full(value.py()), bytes)
        })
    }

    /// Writes the header's copy back to the memory, if there is a header.
    pub fn store_header(&self, py: Python<'_>) -> PyResult<()> {
        let (Some(class), Some(header)) = (&self.codec.header, &self.header) else {
            return Ok(());
        };
        class.with_bytes(header.bind(py), |bytes| self.write(py, 0, bytes))
    }

    pub fn check_fixed(&self) -> PyResult<()> {
        match self.elements {
            None => Ok(()),
            Some(_) => Err(PyAttributeError::new_err(
                "only a fixed-size message has a `value`; use `.data` or `numpy.asarray`",
            )),
        }
    }
}

#[pymethods]
impl View {
    /// The header of a frame.
    #[getter]
    pub fn header<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let header = self.header.as_ref().map(|header| header.bind(py).clone());
        header.ok_or_else(|| PyAttributeError::new_err("only a `Frame` channel has headers"))
    }

    /// The message or the elements, in place.
    #[getter]
    fn data<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyMemoryView>> {
        PyMemoryView::from(slf)
    }

    fn __len__(&self) -> PyResult<usize> {
        self.len()
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let indices = PyRange::new(slf.py(), 0, slf.get().len()? as isize)?;
        let builtins = slf.py().import("builtins")?;
        builtins.call_method1("map", (slf.getattr("__getitem__")?, indices))
    }

    fn __getitem__<'py>(
        slf: &Bound<'py, Self>,
        index: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, this) = (slf.py(), slf.get());
        if index.is_instance_of::<PySlice>() {
            return Self::data(slf)?.get_item(index);
        }
        let offset = this.offset_of(index.extract()?)?;
        let Some(decoder) = &this.codec.number else {
            return this.item_at(py, offset);
        };
        // Making a number starts no collection, so no Python code runs.
        decode(
            py,
            decoder,
            &this.memory(py)?.bytes()[offset..][..this.codec.item.size()],
        )
    }

    fn __setitem__(
        slf: &Bound<'_, Self>,
        index: &Bound<'_, PyAny>,
        value: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let this = slf.get();
        if !this.writable {
            return Err(PyTypeError::new_err("a borrowed view is read-only"));
        }
        let (py, item) = (slf.py(), &this.codec.item);
        let Ok(slice) = index.cast::<PySlice>() else {
            let offset = this.offset_of(index.extract()?)?;
            return item.with_bytes(value, |bytes| this.write(py, offset, bytes));
        };
        let range = slice.indices(this.len()? as isize)?;
        if range.step != 1 {
            return Self::data(slf)?.set_item(index, value);
        }
        let offset = this.codec.data_offset() + range.start as usize * item.size();
        this.codec.with_items(value, |bytes| {
            if bytes.len() == range.slicelength * item.size() {
                return this.write(py, offset, bytes);
            }
            let (due, given) = (range.slicelength, bytes.len() / item.size());
            Err(PyValueError::new_err(format!(
                "{due} items are due, not {given}"
            )))
        })
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (_type, _value, _traceback, /))]
    fn __exit__(&self, _type: &Object<'_>, _value: &Object<'_>, _traceback: &Object<'_>) {
        self.release(_type.py());
    }

    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        let (this, class) = (slf.get(), slf.get_type().name()?);
        let count = this.elements.map(|count| format!("{count} × "));
        let (count, item) = (count.unwrap_or_default(), this.codec.item.layout.name());
        Ok(format!("<roplat.{class} of {count}{item}>"))
    }

    unsafe fn __getbuffer__(
        slf: &Bound<'_, Self>,
        buffer: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let (this, asks) = (slf.get(), |flag| flags & flag == flag);
        // SAFETY: Python passes a buffer to fill, which must have no owner after a failure.
        unsafe { (*buffer).obj = ptr::null_mut() };
        if asks(ffi::PyBUF_WRITABLE) && !this.writable {
            return Err(PyBufferError::new_err("a borrowed view is read-only"));
        }
        let first = this.elements.map(|elements| elements as isize);
        let owner = Export {
            memory: Arc::clone(&*this.memory(slf.py())?),
            codec: Arc::clone(&this.codec),
            shape: first
                .iter()
                .chain(&this.codec.format.shape)
                .copied()
                .collect(),
        };
        if asks(ffi::PyBUF_F_CONTIGUOUS) && owner.shape.len() > 1 {
            return Err(PyBufferError::new_err("a view is in C order"));
        }
        // `numpy.ndarray(buffer=view)` and `torch.frombuffer` ask for bare bytes, give the export
        // back at once, and go on using the address for as long as they hold the view.
        if !asks(ffi::PyBUF_FORMAT) {
            this.escaped.store(true, Relaxed);
        }

        let owner = Bound::new(slf.py(), owner)?;
        let Export {
            memory,
            codec,
            shape,
        } = owner.get();
        let data = &memory.bytes()[codec.data_offset()..];
        let mut filled = ffi::Py_buffer::new();
        filled.buf = memory.start().wrapping_add(codec.data_offset()).cast();
        filled.len = data.len() as isize;
        filled.itemsize = codec.format.item_size as isize;
        filled.readonly = c_int::from(!this.writable);
        filled.ndim = if asks(ffi::PyBUF_ND) {
            shape.len() as c_int
        } else {
            1
        };
        if asks(ffi::PyBUF_FORMAT) {
            filled.format = codec.format.text.as_ptr().cast_mut();
        }
        if asks(ffi::PyBUF_ND) && !shape.is_empty() {
            filled.shape = shape.as_ptr().cast_mut();
        }
        if asks(ffi::PyBUF_STRIDES) && !shape.is_empty() {
            let strides = &codec.format.strides;
            filled.strides = strides[strides.len() - shape.len()..].as_ptr().cast_mut();
        }
        filled.obj = owner.into_ptr();
        // SAFETY: as above. All that it points to belongs to its owner.
        unsafe { buffer.write(filled) };
        Ok(())
    }

    /// An export's owner does the work. This tells `numpy.frombuffer` to keep its export.
    unsafe fn __releasebuffer__(&self, _buffer: *mut ffi::Py_buffer) {}
}

/// An array that the caller owns. As a channel's type, `Slice[T]` is any number of `T`.
#[pyclass(frozen, extends = View, module = "roplat")]
pub(crate) struct Slice;

/// An array with a header, which the caller owns. `Frame[Header, T]` is a channel's type.
#[pyclass(frozen, extends = View, module = "roplat")]
pub(crate) struct Frame;

/// A received payload where it lies. It is read-only and never changes.
#[pyclass(frozen, extends = View, module = "roplat.comm")]
pub(crate) struct Borrow;

#[pymethods]
impl Borrow {
    /// A copy of a fixed-size message.
    #[getter]
    fn value<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let view = slf.as_super().get();
        view.check_fixed()?;
        view.item_at(slf.py(), 0)
    }

    fn __bool__(&self) -> bool {
        true
    }
}

/// What `borrow` gives when there is no message: it is false, and `with` makes it `None`.
#[pyclass(frozen, module = "roplat.comm")]
pub(crate) struct Nothing;

impl Nothing {
    pub fn get(py: Python<'_>) -> PyResult<Object<'_>> {
        static NOTHING: PyOnceLock<Py<Nothing>> = PyOnceLock::new();
        let nothing = NOTHING.get_or_try_init(py, || Py::new(py, Self))?;
        Ok(nothing.bind(py).clone().into_any())
    }
}

#[pymethods]
impl Nothing {
    fn __bool__(&self) -> bool {
        false
    }

    fn __enter__(&self) {}

    #[pyo3(signature = (_type, _value, _traceback, /))]
    fn __exit__(&self, _type: &Object<'_>, _value: &Object<'_>, _traceback: &Object<'_>) {}
}

/// An array of no items of a type, from which numpy takes the dtype.
#[pyfunction]
pub(crate) fn empty_batch<'py>(item_type: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Slice>> {
    let codec = Codec::of(item_type)?;
    if codec.form != Form::Fixed {
        return Err(PyTypeError::new_err(
            "only fixed-size messages have a dtype",
        ));
    }
    View::of_batch(&codec, (Memory::copy_of(&[])?, 0)).into_object(item_type.py(), Slice)
}
