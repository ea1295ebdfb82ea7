//! A Rust program embeds the package, and hands ends to Python and back.

use std::ffi::CStr;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use roplat::comm::{Consumer, create_ring_buffer};
use roplat_py::{RawEnd, embed, from_python, into_python};

#[roplat::roplat_msg]
#[repr(C)]
#[derive(Debug, PartialEq)]
struct Switch {
    number: u32,
    on: bool,
}

fn with_package(test: impl FnOnce(Python<'_>, &Bound<'_, PyDict>) -> PyResult<()>) {
    static EMBED: std::sync::Once = std::sync::Once::new();
    Python::initialize();
    EMBED.call_once(|| Python::attach(embed).unwrap());
    Python::attach(|py| {
        let names = PyDict::new(py);
        run(&names, c"import ctypes, roplat")?;
        test(py, &names)
    })
    .unwrap();
}

fn run(names: &Bound<'_, PyDict>, code: &CStr) -> PyResult<()> {
    names.py().run(code, Some(names), None)
}

#[test]
fn an_end_goes_to_python_and_comes_back() {
    with_package(|py, names| {
        let (mut producer, consumer) = create_ring_buffer::<Switch>(4);
        for number in [1, 2] {
            producer.try_push(Switch { number, on: true }).unwrap();
        }
        let end = into_python(py, consumer.into_raw(), None)?;
        names.set_item("end", &end)?;
        run(names, c"assert isinstance(end, roplat.comm.Consumer)")?;
        run(
            names,
            c"assert roplat.to_dict(end.pop()) == {'number': 1, 'on': True}",
        )?;

        let RawEnd::Reader(reader) = from_python(&end)? else {
            panic!("a consumer reads");
        };
        let mut consumer = Consumer::<Switch>::from_raw(*reader).unwrap();
        assert_eq!(consumer.pop(Duration::ZERO).unwrap().number, 2);
        assert!(from_python(&end).is_err() && from_python(names).is_err());
        run(names, c"assert end.closed; end.close()")?;
        let waited = consumer.pop(Duration::ZERO);
        assert!(matches!(waited, Err(roplat::Error::Timeout)), "{waited:?}");
        Ok(())
    });
}

#[test]
fn python_cannot_give_rust_another_type_or_an_invalid_value() {
    with_package(|py, names| {
        let hand_over = |class: &CStr| {
            let (producer, consumer) = create_ring_buffer::<Switch>(4);
            let class = py.eval(class, Some(names), None)?;
            PyResult::Ok((
                into_python(py, producer.into_raw(), Some(&class))?,
                consumer,
            ))
        };
        let mismatch = hand_over(c"ctypes.c_uint64").unwrap_err();
        assert_eq!(mismatch.get_type(py).name()?, "SchemaMismatch");

        let class = c"class Switch(ctypes.Structure):
            _fields_ = [('number', ctypes.c_uint32), ('on', ctypes.c_bool)]";
        run(names, class)?;
        let (end, mut consumer) = hand_over(c"Switch")?;
        names.set_item("end", end)?;
        let invalid = run(names, c"end.push(Switch.from_buffer_copy(b'7' * 8))").unwrap_err();
        assert_eq!(invalid.get_type(py).name()?, "InvalidArgument");
        run(names, c"end.push(Switch(3, True))")?;
        assert_eq!(
            consumer.try_pop(),
            Some(Switch {
                number: 3,
                on: true
            })
        );
        Ok(())
    });
}

#[test]
fn an_end_of_rust_s_lends_in_place() {
    with_package(|py, names| {
        let (producer, mut consumer) = create_ring_buffer::<[u8]>(4);
        names.set_item("end", into_python(py, producer.into_raw(), None)?)?;
        let send = c"with end.loan(4096) as loan:
            address = ctypes.addressof(ctypes.c_char.from_buffer(loan))
            loan.commit()";
        run(names, send)?;
        let address: usize = py.eval(c"address", Some(names), None)?.extract()?;
        assert_eq!(consumer.borrow().unwrap().as_ptr().addr(), address);
        Ok(())
    });
}

#[test]
#[cfg(feature = "link")]
fn embedded_python_calls_its_host_over_link() {
    let directory = tempfile::tempdir().unwrap();
    let mut options = roplat::RuntimeOptions::from("lab");
    options.link.runtime_dir = Some(directory.path().into());
    let node = roplat::init(options).unwrap().create_node("host").unwrap();
    let _service = node.create_service("/upper", |text: &String| text.to_uppercase());
    with_package(|_, names| {
        let call = c"client = roplat.create_node('guest').create_client('/upper', str, str)
assert client.call('four', 30) == 'FOUR'
roplat.shutdown()";
        run(names, call)
    });
    assert!(node.context().is_closed());
}
