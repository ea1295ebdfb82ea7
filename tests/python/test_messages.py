"""Which types are messages, and what can be done with them."""

import ctypes
import json
import subprocess

import numpy as np
import pytest

import roplat
from roplat import ipc
from support import PATIENCE, Camera, Image, Info, Pose, eventually


def structure(name, *fields, base=ctypes.Structure, **attributes):
    return type(name, (base,), {**attributes, "_fields_": list(fields)})


@pytest.fixture
def report(generated):
    last, pose = generated.Command.Turn(0.5), generated.Pose(9, q=[1, 2, 3])
    return generated.Report(
        True, generated.Mode.Running, "bäse", [3], last, [[1, 2], [3, -4]], pose
    )


REPORT = {
    "ok": True,
    "mode": "Running",
    "from": "bäse",
    "faults": [3],
    "last": {"Turn": {"radians": 0.5}},
    "grid": [[1, 2], [3, -4]],
    "pose": {"seq": 9, "x": 0.0, "q": [1.0, 2.0, 3.0]},
}


def test_a_plain_structure_is_the_rust_type(generated):
    assert roplat.schema_id(Pose) == roplat.schema_id(generated.Pose)
    producer, consumer = ipc.producer("r", Pose), ipc.consumer("r", generated.Pose)
    producer.push(Pose(1))
    producer.push(generated.Pose(2))
    assert [consumer.pop(), consumer.pop()] == [generated.Pose(1), generated.Pose(2)]


def test_inherited_fields_and_versions_count():
    base = structure("Base", Pose._fields_[0])
    assert roplat.schema_id(structure("Pose", *Pose._fields_[1:], base=base)) == roplat.schema_id(
        Pose
    )
    assert ipc.uri("a", structure("Pose", *Pose._fields_, _roplat_version_=3)).endswith("&v=3")


@pytest.mark.parametrize(
    "field",
    [
        ctypes.c_char_p,
        ctypes.c_void_p,
        ctypes.py_object,
        ctypes.c_wchar,
        ctypes.c_longdouble,
        ctypes.POINTER(Pose),
        ctypes.c_int32.__ctype_be__,
        structure("Either", ("a", ctypes.c_int), base=ctypes.Union),
        structure("Bits", ("a", ctypes.c_int, 3)),
        structure("Odd", ("a@0:u8,b", ctypes.c_int)),
    ],
)
def test_what_rust_cannot_share_is_refused_by_field(field):
    with pytest.raises(TypeError, match=r"Outer\.inner cannot"):
        roplat.schema_id(structure("Outer", ("inner", field)))


def test_other_types_are_refused():
    packed = structure("Packed", ("a", ctypes.c_uint8), ("b", ctypes.c_uint32), _pack_=1)
    for wrong in [packed, int, Pose(), "Pose", roplat.Slice, roplat.Slice[int], roplat.Frame[Info]]:
        with pytest.raises(TypeError, match="no message"):
            roplat.comm.create_ring_buffer(wrong, 1)


def test_receiving_runs_no_constructor_of_the_user(ring):
    class Named(ctypes.Structure):
        _fields_ = [("name", ctypes.c_char * 8)]

        def __init__(self, name):
            super().__init__(name.encode())

    producer, consumer = ring(Named)
    producer.push(Named("arm"))
    assert consumer.pop().name == b"arm"


def test_numbers_and_arrays_are_messages_too(ring):
    producer, consumer = ring(ctypes.c_uint8)
    producer.push(200)
    assert consumer.pop().value == 200
    with pytest.raises(ValueError, match="256 is no u8"):
        producer.push(256)


def test_generated_types_cross_a_channel(ring, generated, report):
    producer, consumer = ring(generated.Report)
    producer.push(report)
    with producer.loan() as loan:
        loan.commit()
    assert consumer.pop() == report and consumer.pop() == generated.Report()


def test_an_invalid_message_is_skipped_counted_and_logged(ring, generated, report, caplog):
    producer, consumer = ring(generated.Report)
    invalid = generated.Report()
    invalid.mode.tag = 77
    producer.push(invalid)
    producer.push(report)
    assert consumer.pop() == report and consumer.invalid() == 1
    (record,) = eventually(lambda: caplog.records)
    assert (record.name, record.levelname) == ("roplat.comm", "WARNING")
    assert "skipped an invalid message" in record.getMessage()
    with pytest.raises(ValueError, match="invalid"):
        roplat.to_dict(invalid)


def test_a_reader_with_no_type_takes_the_channel_s(generated, report):
    early = ipc.subscriber("l")
    assert early.message_type is None and early.get_latest() is None
    publisher = ipc.publisher("l", generated.Report)
    assert roplat.schema_id(early.message_type) == roplat.schema_id(generated.Report)
    publisher.publish(report)
    for subscriber in [early, ipc.subscriber("l")]:
        assert subscriber.get_latest() == report


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (bytes, b"ab", "b'ab'"),
        (roplat.Slice[Info], [Info(1, 2)], "[Info(width=1, height=2)]"),
        (Camera, (Info(1, 2), b"\x07"), "Frame(header=Info(width=1, height=2), data=[7])"),
        (ctypes.c_float * 2, [1, 2], "[1.0, 2.0]"),
    ],
)
def test_any_payload_is_read_with_no_type(kind, value, text):
    consumer = ipc.consumer("r")
    assert len(consumer.try_pop_batch()) == 0
    ipc.producer("r", kind).push(value)
    assert roplat.pformat(consumer.pop()) == text


def test_messages_print_readably(report):
    assert roplat.pformat(Pose(1, 0.5)) == "Pose(seq=1, x=0.5, q=[0.0, 0.0, 0.0])"
    assert roplat.pformat(report) == repr(report)
    assert roplat.pformat((ctypes.c_uint8 * 1000)()).endswith("0, … 984 more]")


def test_dicts_are_what_the_command_prints(command, generated, report):
    assert roplat.to_dict(report) == REPORT
    assert roplat.from_dict(generated.Report, REPORT) == report
    assert roplat.from_dict(generated.Report, {}) == generated.Report()
    assert roplat.from_dict(Pose, {"x": "-Infinity"}).x == -np.inf
    with ipc.publisher("l", generated.Report) as publisher:
        publisher.publish(report)
        echo = [command, "echo", "l", "--json", "--count", "1"]
        assert json.loads(subprocess.check_output(echo, timeout=PATIENCE)) == REPORT


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        ({"oc": True}, ValueError, 'Report: there is no field "oc"'),
        ({"ok": 2}, TypeError, "Report.ok: "),
        ({"mode": "Off"}, ValueError, 'Report.mode: there is no variant "Off"'),
        ({"from": "123456789"}, ValueError, "Report.from: a length of 9"),
        ({"faults": [1, -1]}, ValueError, "Report.faults[1]: -1 is no u16"),
        ({"last": {"Move": {"_0": "x"}}}, TypeError, "Report.last.Move._0: "),
        ({"grid": [[1, 2], [3]]}, ValueError, "Report.grid[1]: 2 items are due"),
        ({"pose": [1]}, TypeError, "Report.pose: "),
    ],
)
def test_a_wrong_dict_is_refused_by_field(generated, value, error, text):
    with pytest.raises(error) as raised:
        roplat.from_dict(generated.Report, value)
    assert str(raised.value).startswith(text)


def test_the_dtype_has_the_layout_of_the_message(generated, report):
    for kind in [Pose, Info, ctypes.c_int64, ctypes.c_float * 3]:
        assert roplat.dtype(kind) == np.dtype(kind)
    assert roplat.dtype(Image)["pixels"].shape == (32, 64)
    (record,) = np.frombuffer(report, roplat.dtype(generated.Report))
    assert record["pose"]["seq"] == 9 and record["grid"].tolist() == REPORT["grid"]
    assert (record["mode"]["tag"], record["from"]["len"], record["faults"]["data"][0]) == (2, 5, 3)
