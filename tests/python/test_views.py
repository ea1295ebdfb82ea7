"""Variable-size payloads, loans and borrows, and views that outlive their block."""

import array
import ctypes
import gc
import io
import random

import numpy as np
import pytest

import roplat
from support import Camera, Image, Info, Pose

SIZE = 1 << 16

#: The ways in which a program comes by an array over a view.
ARRAYS = {
    "asarray": np.asarray,
    "frombuffer": lambda view: np.frombuffer(view, np.uint8),
    "ndarray": lambda view: np.ndarray(SIZE, np.uint8, buffer=view),
    "ndarray of data": lambda view: np.ndarray(SIZE, np.uint8, buffer=view.data),
    "memoryview": memoryview,
    "slice": lambda view: view[:],
}


def address(view):
    return np.asarray(view).ctypes.data


def filled(value):
    return bytes([value]) * SIZE


@pytest.mark.parametrize("size", [0, 1, 64 << 10, 8 << 20])
def test_bytes_arrive_exactly(ring, latest, size):
    (producer, consumer), (publisher, (subscriber,)) = ring(bytes), latest(bytes)
    data = random.Random(size).randbytes(size)
    producer.push(data)
    publisher.publish(bytearray(data))
    assert consumer.pop() == data == subscriber.get_latest()
    with subscriber.borrow() as view:
        assert view and bytes(view) == data


def test_a_payload_past_the_limit_is_refused(ring):
    producer, _consumer = ring(bytes)
    for length in [(256 << 20) + 1, 2**64 - 1]:
        with pytest.raises(roplat.InvalidArgument, match="above the limit"):
            producer.loan(length)


def test_a_slice_takes_arrays_of_its_element_only(ring):
    producer, consumer = ring(roplat.Slice[ctypes.c_float])
    square = np.array([[1, 3], [2, 4]], np.float32).T
    for data in [
        square,
        [1, 2, 3, 4],
        array.array("f", square.flat),
        (ctypes.c_float * 4)(1, 2, 3, 4),
    ]:
        producer.push(data)
        assert list(consumer.pop()) == [1, 2, 3, 4]
    for wrong in [np.zeros(4), np.zeros(4, np.int32), np.zeros(4, ">f4"), b"1234", "1234", 1.0]:
        with pytest.raises(TypeError):
            producer.push(wrong)


def test_a_view_is_indexed_like_an_array(ring):
    producer, consumer = ring(roplat.Frame[Info, ctypes.c_int16])
    with producer.loan(6) as loan:
        loan[:], loan[0], loan[-2:] = range(6), -1, np.array([8, 9], np.int16)
        loan[1:4:2], loan[9:] = array.array("h", [6, 7]), []
        for index, value, error in [
            (6, 0, IndexError),
            (-7, 0, IndexError),
            (0, 1 << 15, ValueError),
            (slice(2), [1], ValueError),
            (slice(2), b"1234", TypeError),
        ]:
            with pytest.raises(error):
                loan[index] = value
        loan.commit()
    frame = consumer.pop()
    assert list(frame) == [-1, 6, 2, 7, 8, 9] and frame[1:3].tolist() == [6, 2]


def test_array_elements_are_a_second_dimension(ring):
    producer, consumer = ring(roplat.Slice[ctypes.c_float * 3])
    points = np.arange(12, dtype=np.float32).reshape(4, 3)
    producer.push(points)
    cloud = consumer.pop()
    assert np.array_equal(cloud, points) and list(cloud[3]) == [9, 10, 11]
    with pytest.raises(ValueError, match="no whole number"):
        producer.push(points.ravel()[:4])


def test_a_frame_has_a_header_and_can_be_sent_on(ring):
    producer, consumer = ring(roplat.Frame[Info, Pose])
    producer.push((Info(2, 1), [Pose(5), Pose(6)]))
    frame = consumer.pop()
    frame.header.height, frame[-1] = 9, Pose(7)
    producer.push(frame)
    with consumer.borrow() as view:
        assert (view.header.width, view.header.height) == (2, 9)
        assert np.asarray(view)["seq"].tolist() == [5, 7] and view[0].seq == 5
        with pytest.raises(IndexError):
            view[2]
    with pytest.raises(TypeError, match=r"\(header, data\)"):
        producer.push([Pose()])


@pytest.mark.parametrize("kind", [Pose, Image])
def test_a_fixed_message_is_filled_in_place(ring, kind):
    producer, consumer = ring(kind)
    with producer.loan() as loan:
        loan.value = kind()
        if kind is Pose:
            loan.value.seq = 3
        else:
            loan.value.info.width = 2
            np.asarray(loan)["info"]["width"] += 1
        loan.commit()
    with consumer.borrow() as view:
        assert type(view.value) is kind and bytes(view) == bytes(view.value)
        assert bytes(view)[:8] == (3).to_bytes(8, "little")
        assert np.asarray(view).dtype == roplat.dtype(kind)


def test_a_frame_is_never_copied():
    producer, consumer = roplat.comm.create_ring_buffer(Camera, 2)
    with producer.loan(SIZE) as loan:
        loan.header = Info(256)
        loan.header.height = 256
        io.BytesIO(filled(7)).readinto(loan.data)
        lent = address(loan)
        loan.commit()
    with consumer.borrow() as view:
        assert address(view) == lent and bytes(view) == filled(7)
        assert (view.header.width, view.header.height) == (256, 256)


def test_a_loan_sends_nothing_but_by_one_commit(ring):
    producer, consumer = ring(bytes)
    for _ in range(50):
        with producer.loan(SIZE) as abandoned:
            abandoned[0] = 1
    with consumer.borrow() as view:
        assert view is None and not consumer.borrow()
    committed = producer.loan(1)
    committed.commit()
    for loan in [abandoned, committed]:
        for use in [loan.commit, lambda loan=loan: memoryview(loan)]:
            with pytest.raises(roplat.Closed):
                use()
    assert consumer.unread() == 1


def test_a_refused_commit_can_be_repeated(ring):
    producer, consumer = ring(bytes, 1)
    loan = producer.loan(2)
    loan[:] = b"ok"
    producer.push(filled(1))
    for call in [loan.commit, lambda: producer.loan(1)]:
        with pytest.raises(roplat.Full):
            call()
    assert consumer.pop() == filled(1)
    loan.commit()
    assert consumer.pop() == b"ok"


def test_many_loans_may_be_open(ring):
    producer, consumer = ring(bytes, 8)
    loans = [producer.loan(SIZE) for _ in range(8)]
    for value, loan in enumerate(loans):
        loan[:] = filled(value)
    for loan in reversed(loans):
        loan.commit()
    assert [consumer.pop() for _ in loans] == [filled(value) for value in reversed(range(8))]


def test_a_borrowed_view_is_read_only(ring):
    producer, consumer = ring(bytes)
    producer.push(filled(1))
    with consumer.borrow() as view:
        for target in [view, *(make(view) for make in ARRAYS.values())]:
            with pytest.raises((TypeError, ValueError), match="read-only"):
                target[0] = 2


@pytest.mark.parametrize("make", ARRAYS.values(), ids=ARRAYS)
@pytest.mark.parametrize("channel", ["ring", "latest"])
def test_kept_views_outlive_their_block_and_their_channel(ring, latest, channel, make):
    if channel == "ring":
        writer, reader = ring(bytes, 1)
    else:
        writer, (reader,) = latest(bytes)
    kept = []
    for value in range(40):
        with writer.loan(SIZE) as loan:
            loan[:] = filled(value)
            loan.commit()
        with reader.borrow() as view:
            kept.append(make(view))
    writer.close()
    reader.close()
    del writer, reader, loan, view
    gc.collect()
    assert [bytes(view) for view in kept] == [filled(value) for value in range(40)]


def test_past_the_kept_views_a_borrow_is_a_copy():
    publisher, (subscriber,) = roplat.comm.create_triple_buffer(bytes)
    publisher.publish(filled(1))
    views = [subscriber.borrow() for _ in range(roplat.comm.KEPT_VIEWS + 1)]
    block = address(views[0])
    assert [address(view) == block for view in views] == [True, True, True, False]
    del views[0]
    assert address(subscriber.borrow()) == block


@pytest.mark.parametrize("make", ARRAYS.values(), ids=ARRAYS)
def test_a_write_after_commit_reaches_no_reader(ring, make):
    producer, consumer = ring(Camera, 1)
    late = []
    for value in range(20):
        with producer.loan(SIZE) as loan:
            loan[:] = filled(value)
            late.append((loan.header, make(loan)))
            loan.commit()
        for header, view in late:
            header.width, view[0] = 1, 255
        frame = consumer.pop()
        assert bytes(frame) == filled(value) and frame.header.width == 0
    producer.close()
    consumer.close()
    assert [view[1] for _, view in late] == list(range(20))


def test_a_nested_field_of_a_loan_outlives_it(latest):
    publisher, (subscriber,) = latest(Image)
    with publisher.loan() as loan:
        info = loan.value.info
        info.width = 1
        loan.commit()
    info.width = 2
    assert subscriber.get_latest().info.width == 1
    publisher.close()
    subscriber.close()
    del loan
    assert info.width == 2
