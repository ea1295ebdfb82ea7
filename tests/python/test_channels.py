"""The four ends and observers, within a process and on shared memory."""

import ctypes
import math
import select
import time

import numpy as np
import pytest

import roplat
from roplat import Status, ipc
from support import PATIENCE, WAITING_CALLS, Info, Pose, in_thread, waiting_calls


def test_a_ring_holds_exactly_its_capacity_in_order(ring):
    producer, consumer = ring(Pose, 3)
    assert consumer.try_pop() is None
    assert [producer.try_push(Pose(seq)) for seq in range(4)] == [True, True, True, False]
    assert (producer.capacity(), producer.unread(), consumer.unread()) == (3, 3, 3)
    assert [consumer.pop().seq for _ in range(3)] == [0, 1, 2]
    assert producer.status() == consumer.status() == Status.CONNECTED


def test_a_received_message_belongs_to_the_caller(ring):
    producer, consumer = ring(Pose, 1)
    producer.push(Pose(1, q=(1, 2, 3)))
    field = consumer.pop().q
    for seq in range(100):
        producer.push(Pose(seq))
        consumer.pop().seq = 0
    consumer.close()
    assert list(field) == [1, 2, 3]


def test_each_message_is_an_object_of_its_own(ring):
    producer, consumer = ring(Pose)
    received = []
    for seq in range(5):
        assert consumer.try_pop() is None
        producer.push(Pose(seq))
        received.append(consumer.try_pop())
    assert [pose.seq for pose in received] == list(range(5))


def test_waiting_calls_pass_a_stream_between_threads(ring):
    producer, consumer = ring(Pose, 2)

    def send():
        with producer:
            for seq in range(2000):
                producer.push(Pose(seq), timeout=PATIENCE)

    sender = in_thread(send)
    assert [pose.seq for pose in consumer] == list(range(2000))
    sender.result(PATIENCE)


def test_a_consumer_drains_and_is_then_told_once(ring):
    producer, consumer = ring(Pose)
    producer.push(Pose(7))
    producer.close()
    assert consumer.pop().seq == 7
    with pytest.raises(roplat.PeerGone):
        consumer.pop()
    with pytest.raises(roplat.NotReady):
        consumer.pop(timeout=0.01)
    assert consumer.status() == Status.PEER_GONE


def test_a_producer_learns_that_its_consumer_has_gone(ring):
    producer, consumer = ring(Pose)
    producer.push(Pose())
    del consumer
    assert not producer.try_push(Pose())
    with pytest.raises(roplat.PeerGone):
        producer.push(Pose())
    with pytest.raises(roplat.NotReady):
        producer.wait_ready(0.12)
    assert producer.discard_unread() == 1


def test_wait_ready_waits_for_a_successor():
    producer = ipc.producer("r", Pose)
    ipc.consumer("r", Pose).close()
    ready = in_thread(producer.wait_ready)
    with ipc.consumer("r", Pose):
        assert ready.result(PATIENCE) is None


@pytest.mark.parametrize("name", WAITING_CALLS)
@pytest.mark.parametrize("timeout", [-1, 0, 0.12])
def test_a_wait_takes_all_of_its_time(name, timeout):
    _end, call, _peer = waiting_calls()[name]
    start = time.monotonic()
    with pytest.raises(TimeoutError) as raised:
        call(timeout)
    assert raised.type is roplat.Timeout and time.monotonic() - start >= timeout
    with pytest.raises(ValueError, match="NaN"):
        call(math.nan)


def test_a_wait_with_no_peer_names_the_directory(runtime_dir):
    producer = ipc.producer("r", Pose)
    assert not producer.try_push(Pose()) and producer.status() == Status.NOT_READY
    with pytest.raises(roplat.NotReady, match=str(runtime_dir)) as raised:
        producer.push(Pose(), timeout=0.01)
    assert isinstance(raised.value, TimeoutError) and isinstance(raised.value, roplat.Error)


def test_a_mismatch_names_the_field_to_both_sides():
    fields = [("seq", ctypes.c_uint64), ("x", ctypes.c_int64), ("q", ctypes.c_float * 3)]
    other = type("Pose", (ctypes.Structure,), {"_fields_": fields})
    consumer = ipc.consumer("r", Pose)
    with pytest.raises(roplat.SchemaMismatch, match=r"\bx\b"):
        ipc.producer("r", other)
    assert consumer.status() == Status.SCHEMA_MISMATCH
    with pytest.raises(roplat.SchemaMismatch, match=r"\bx\b"):
        consumer.pop(0.06)


def test_opening_refuses_bad_arguments(runtime_dir):
    with ipc.producer("r", Pose), pytest.raises(roplat.InUse, match="already has a producer"):
        ipc.producer("r", Pose)
    with pytest.raises(roplat.InvalidArgument):
        ipc.producer("../up", Pose)
    with pytest.raises(ValueError, match="capacity"):
        roplat.comm.create_ring_buffer(Pose, 0)
    with pytest.raises(ValueError, match="kept_views"):
        ipc.consumer("r", Pose, kept_views=100)
    with pytest.raises(TypeError, match="no message type"):
        ipc.publisher("l", None)
    (runtime_dir / "link").symlink_to(runtime_dir)
    with pytest.raises(PermissionError):
        ipc.consumer("r", Pose, directory=runtime_dir / "link")


def test_a_uri_stands_for_a_name_and_directories_are_apart(runtime_dir):
    uri = ipc.uri("lab/pose", Pose)
    assert uri == f"roplat-ipc://lab/pose?msg={roplat.schema_id(Pose):016x}&v=1"
    publisher = ipc.publisher(uri, Pose)
    publisher.publish(Pose(3))
    assert ipc.subscriber("lab/pose", Pose).get_latest().seq == 3
    assert ipc.subscriber(uri, directory=runtime_dir / "other").get_latest() is None
    with pytest.raises(roplat.SchemaMismatch):
        ipc.subscriber(uri, Info)


def test_subscribers_know_how_fresh_the_latest_value_is(latest):
    publisher, (first, second) = latest(Pose, 2)
    assert (first.get_latest(), first.age(), publisher.subscribers()) == (None, None, 2)
    start = time.monotonic()
    for seq in range(3):
        publisher.publish(Pose(seq))
    assert first.has_new() and first.get_latest().seq == 2
    assert first.is_new() and first.skipped() == 2 and not first.has_new()
    assert first.get_latest().seq == 2 and not first.is_new()
    assert 0 < first.age() <= time.monotonic() - start
    assert first.get_fresh(PATIENCE).seq == 2 and first.get_fresh(0) is None
    assert second.wait_new().seq == 2 and second.publisher_alive()
    publisher.close()
    assert list(second) == [] and not second.publisher_alive() and second.get_latest().seq == 2


def test_an_observer_takes_nothing_and_counts_what_it_missed():
    observer = ipc.observer("r", Pose, history=4)
    producer, consumer = ipc.producer("r", Pose, capacity=4), ipc.consumer("r", Pose)
    for seq in range(500):
        producer.push(Pose(seq))
        assert consumer.pop().seq == seq
    seen = [pose.seq for pose in iter(observer.try_pop, None)]
    assert seen[-4:] == [496, 497, 498, 499] and len(seen) + observer.missed() == 500


def test_batches_move_structured_arrays(ring):
    producer, consumer = ring(Pose, 8)
    poses = np.zeros(20, roplat.dtype(Pose))
    poses["seq"], poses["q"] = range(20), [1, 2, 3]
    assert producer.try_push_batch(poses[::2]) == 8
    first, rest = consumer.try_pop_batch(3), consumer.try_pop_batch()
    assert np.array_equal(np.concatenate([first, rest]), poses[:16:2])
    assert first[-1].seq == 4 and not consumer.try_pop_batch()
    view = memoryview((Pose * 4)(*first))[:3]
    for batch in [view, first, list(first), (Pose * 3)(*first), np.asarray(first).astype(Pose)]:
        assert producer.try_push_batch(batch) == 3
        assert [pose.seq for pose in consumer.try_pop_batch()] == [0, 2, 4]
    others = [np.zeros(4, roplat.dtype(Info)), memoryview((Info * 4)()), view.cast("B")]
    for wrong in [np.zeros(4), bytes(32), [Pose(), Info()], *others]:
        with pytest.raises(TypeError):
            producer.try_push_batch(wrong)
    assert consumer.unread() == 0


def test_one_wait_serves_many_ends(ring, latest):
    (producer, consumer), (publisher, (subscriber,)) = ring(Pose), latest(Pose)
    waiter = in_thread(lambda: roplat.wait_any([consumer, subscriber, consumer]))
    publisher.publish(Pose(1))
    assert waiter.result(PATIENCE) is subscriber and subscriber.get_latest().seq == 1
    producer.close()
    assert roplat.wait_any([subscriber, consumer], PATIENCE) is consumer
    assert consumer.status() == Status.PEER_GONE
    with pytest.raises(TimeoutError):
        roplat.wait_any([subscriber, consumer], 0)
    with pytest.raises(ValueError, match="no end"):
        roplat.wait_any([])


def test_the_descriptor_is_readable_while_there_are_messages(ring):
    producer, consumer = ring(Pose)
    for seq in range(3):
        assert select.select([consumer], [], [], 0)[0] == []
        producer.push(Pose(seq))
        assert select.select([consumer], [], [], PATIENCE)[0] == [consumer]
        assert [pose.seq for pose in iter(consumer.try_pop, None)] == [seq]


def test_a_closed_end_says_so():
    with ipc.consumer("lab/pose", Pose) as consumer:
        assert repr(consumer) == '<roplat.comm.Consumer of Pose on "lab/pose">'
    consumer.close()
    assert consumer.closed and consumer.status() == Status.CLOSED
    for call in [consumer.try_pop, consumer.pop, consumer.borrow, consumer.fileno]:
        with pytest.raises(roplat.Closed):
            call()
