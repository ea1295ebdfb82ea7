"""Topics, their payloads and their options."""

import ctypes
import itertools
import threading
import time

import numpy
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

import roplat
from roplat import link, msgs
from support import PATIENCE, Image, Inbox, Pose, diagnostic, eventually, in_thread

PAYLOADS = {
    "protobuf": (msgs.Metric, msgs.Metric(name="né", value=1.5)),
    "empty protobuf": (msgs.Metric, msgs.Metric()),
    "text": (str, "né\0"),
    "empty text": (str, ""),
    "bytes": (bytes, bytes(range(256)) * 4096),
    "no bytes": (bytes, b""),
    "struct": (Pose, Pose(seq=7, x=1.5)),
    "number": (ctypes.c_uint32, ctypes.c_uint32(7)),
}


def plain(message):
    return bytes(message) if hasattr(message, "_b_base_") else message


@pytest.mark.parametrize("name", PAYLOADS)
def test_each_payload_reaches_each_kind_of_reader(node, name):
    kind, message = PAYLOADS[name]
    inbox, subscriber = Inbox(), node.subscribe("/t", kind)
    with node.subscribe("/t", kind, inbox), node.create_service("/s", kind, kind, lambda it: it):
        assert node.advertise("/t", kind).publish(message).is_complete()
        echo = node.create_client("/s", kind, kind).call(message, PATIENCE)
        for received in (inbox.take(), subscriber.recv(PATIENCE), echo):
            assert type(received) is kind
            assert plain(received) == plain(message)
    assert subscriber.try_recv() is None


def test_bytes_are_taken_from_any_buffer(node):
    subscriber, publisher = node.subscriber("/t", bytes), node.advertise("/t", bytes)
    strided = numpy.arange(8, dtype=numpy.uint8)[::2]
    for given in (bytearray(b"ab"), memoryview(b"cd"), strided):
        publisher.publish(given)
        assert subscriber.recv(PATIENCE) == bytes(given)


def test_a_stream_arrives_whole_and_in_order_within_one_process(node):
    seen, publisher = [], node.advertise("/t", str)
    with node.subscribe("/t", str, seen.append) as subscription:
        publisher.wait_for_subscribers(1, PATIENCE)
        for number in range(5000):
            while number - len(seen) > 1000:
                time.sleep(0.001)
            publisher.publish(str(number))
        eventually(lambda: subscription.statistics().received == 5000)
    assert seen == [str(number) for number in range(5000)]


def test_a_sample_tells_where_it_comes_from(node):
    inbox, subscriber = Inbox(), node.subscriber("/arm/*", str)
    with node.subscribe_samples("/arm/**", str, inbox):
        publisher, before = node.advertise("/arm/left", str), time.time()
        publisher.publish("up")
        (endpoint,) = [it for it in node.endpoints() if it.name == "/arm/left"]
        for message, info in (inbox.take(), subscriber.recv_sample(PATIENCE)):
            assert (message, info.topic, info.sender) == ("up", "/arm/left", "test")
            assert (info.sequence, info.type_name, info.publisher) == (1, "string", endpoint.id)
            assert abs(info.publish_time - before) < PATIENCE and 0 <= info.age() < PATIENCE


def test_a_loop_ends_when_the_subscriber_or_its_context_closes(node):
    first, second = node.subscriber("/t", str), node.subscriber("/t", str)
    publisher = node.advertise("/t", str)
    publisher.publish("one")
    for subscriber, close in [(first, first.close), (second, roplat.shutdown)]:
        messages = []
        for message in subscriber:
            messages.append(message)
            close()
        assert messages == ["one"]


def test_latched_and_keep_last(node):
    publisher = node.advertise("/t", str, latched=True, priority="high")
    publisher.publish("old")
    publisher.publish("last")
    subscriber = node.subscriber("/t", str, keep_last=2)
    assert subscriber.recv(PATIENCE) == "last"
    for text in "abcde":
        assert publisher.publish(text)
    subscriber.wait(PATIENCE)
    assert [subscriber.try_recv() for _ in range(3)] == ["d", "e", None]
    assert subscriber.statistics() == link.Statistics(3, 3, 0, 0, 0)


def test_lifespan_and_deadline(node):
    subscriber = node.subscriber("/t", str, deadline=0.01)
    publisher = node.advertise("/t", str, lifespan=1e-9)
    publisher.publish("stale")
    waiting = in_thread(subscriber.recv)
    eventually(lambda: subscriber.statistics().expired and subscriber.statistics().deadlines_missed)
    assert diagnostic(node, "deadline_missed").subject == "/t"
    subscriber.close()
    assert isinstance(waiting.exception(PATIENCE), roplat.Closed)


@pytest.mark.parametrize("method", ["publish", "try_publish"])
def test_a_full_subscriber_is_passed_over(node, method):
    subscriber, publisher = node.subscriber("/t", str), node.advertise("/t", str)
    deliveries = (getattr(publisher, method)("x") for _ in range(100_000))
    assert next(itertools.filterfalse(bool, deliveries)).passed_over == 1
    assert diagnostic(node, link.DiagnosticKind.SLOW_SUBSCRIBER).level == "warning"
    assert subscriber.backlog() > 1000


def test_a_loan_is_sent_only_by_commit(node):
    images, publisher = node.subscriber("/t", Image), node.advertise("/t", Image)
    with publisher.loan() as loan:
        loan.value.info.width = 1
    for width in range(2, 12):
        with publisher.loan() as loan:
            loan.value.info.width = width
            assert loan.commit()
            with pytest.raises(roplat.Closed):
                loan.commit()
        assert images.recv(PATIENCE).info.width == width
    assert images.try_recv() is None


def test_a_loan_lies_in_shared_memory(node, runtime_dir):
    with node.advertise("/t", bytes).loan(1 << 20) as loan:
        address = numpy.asarray(loan).ctypes.data
        with open("/proc/self/maps") as maps:
            spans = [line.split()[0].split("-") for line in maps if str(runtime_dir) in line]
    assert any(int(start, 16) <= address < int(end, 16) for start, end in spans)


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_arrays_outlive_their_loans_and_reach_no_reader(node, size):
    subscriber, publisher = node.subscriber("/t", bytes), node.advertise("/t", bytes)
    kept = []
    for number in range(20):
        loan = publisher.loan(size)
        kept.append(numpy.asarray(loan))
        kept[-1][:] = number
        publisher.publish(b"between")
        loan.commit()
        for array in kept:
            array[:] = 255
        assert subscriber.recv(PATIENCE) == b"between"
        assert subscriber.recv(PATIENCE) == bytes([number]) * size
    publisher.close()
    roplat.shutdown()
    assert all((array == 255).all() for array in kept)


def test_threads_share_a_publisher(node):
    subscriber, publisher = node.subscriber("/t", str), node.advertise("/t", str)
    senders = [
        threading.Thread(target=lambda k=k: [publisher.publish(f"{k} {n}") for n in range(200)])
        for k in range(4)
    ]
    for sender in senders:
        sender.start()
    received = [subscriber.recv(PATIENCE).split() for _ in range(800)]
    for k, sender in enumerate(senders):
        sender.join()
        assert [int(n) for who, n in received if int(who) == k] == list(range(200))


def test_an_endpoint_announces_its_descriptors_and_a_tool_needs_no_class(node):
    publisher = node.advertise("/t", msgs.NodeHeartbeat, latched=True, keep_last=3, lifespan=60)
    publisher.publish(msgs.NodeHeartbeat(node_name="x"))
    (endpoint,) = node.context().endpoints("/t")
    assert endpoint[1:4] == (link.Role.PUBLISHER, "/t", "test")
    assert endpoint[5:] == (3, True, 60.0, None)

    (announced,) = endpoint.types
    assert announced[:2] == ("protobuf", "openember.msgs.node.v1.NodeHeartbeat")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(announced.schema).file:
        pool.AddSerializedFile(file.SerializeToString())
    assert "header" in pool.FindMessageTypeByName(announced.name).fields_by_name
    (from_rust,) = node.context().endpoints("/nodes/test/heartbeat")[0].types
    assert from_rust == announced

    raw = node.subscriber("/t", announced).recv(PATIENCE)
    assert msgs.NodeHeartbeat.FromString(raw).node_name == "x"


class Switch(ctypes.Structure):
    _fields_ = [("on", ctypes.c_bool)]


@pytest.mark.parametrize(
    ("kind", "junk"),
    [(msgs.Metric, b"\xff" * 3), (str, b"\xff" * 3), (Pose, b"abc"), (Switch, b"7")],
)
def test_bytes_that_do_not_parse_are_dropped_and_reported(node, kind, junk):
    inbox, subscriber = Inbox(), node.subscriber("/t", kind)
    with node.subscribe("/t", kind, inbox) as subscription:
        publisher = node.advertise("/t", bytes)
        for _ in range(50):
            publisher.publish(junk)
        assert subscriber.try_recv() is None
        eventually(lambda: subscription.statistics().invalid == 50)
        assert subscriber.statistics().invalid == 50 and inbox.empty()
        found = diagnostic(node, "parse_failure")
        assert found.count == 100 and found.subject == "/t" and f"{len(junk)} bytes" in str(found)
        good = node.advertise("/t", kind)
        good.publish(kind())
        assert plain(inbox.take()) == plain(subscriber.recv(PATIENCE)) == plain(kind())


def test_two_types_on_one_topic(node):
    subscriber = node.subscriber("/t", msgs.KeyValue)
    publisher = node.advertise("/t", msgs.Metric)
    publisher.publish(msgs.Metric(name="abc"))
    assert subscriber.try_recv() is None
    message = diagnostic(node, "type_mismatch").message
    assert "v1.KeyValue" in message and "v1.Metric" in message and "5 bytes" in message


def test_wrong_arguments_raise(node):
    for kind in (int, object, "str", None, msgs.Metric(), Pose(), roplat.Slice[Pose]):
        with pytest.raises(TypeError, match="cannot be sent over Link"):
            node.advertise("/t", kind)
    wrong = {
        str: b"x",
        bytes: "x",
        Pose: Image(),
        msgs.Metric: msgs.KeyValue(),
        msgs.Header: msgs.Header,
    }
    for kind, message in wrong.items():
        for value in (message, None):
            with pytest.raises(TypeError):
                node.advertise("/t", kind).publish(value)
    for kind, length in [(str, 1), (bytes, None), (Pose, 1)]:
        with pytest.raises(TypeError):
            node.advertise("/t", kind).loan(length)
    for options in [
        {"keep_last": 0},
        {"lifespan": 0},
        {"lifespan": float("nan")},
        {"priority": "x"},
    ]:
        with pytest.raises(ValueError):
            node.advertise("/t", str, **options)
    with pytest.raises(roplat.InvalidArgument, match="'\\*'"):
        node.advertise("/a/*", str)
    with pytest.raises(roplat.InvalidArgument, match="limit"):
        node.advertise("/t", bytes).loan(1 << 40)
    with pytest.raises(TypeError, match="callable"):
        node.subscribe("/t", str, "no function")
    with pytest.raises(roplat.Timeout):
        node.subscriber("/t", str).recv(0)
    with pytest.raises(roplat.Timeout):
        node.advertise("/lonely", str).wait_for_subscribers(timeout=0.06)
