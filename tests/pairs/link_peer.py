"""The Python peer of Link: `link_peer.py offer|use COUNT`. `test_link.py` says what it must do."""

import queue
import sys

from messages import Sample
from samples import sample

import roplat
from roplat.msgs import Metric

PATIENCE = 30
NUMBERS = range(1, int(sys.argv[2]) + 1)
TOPICS = {"/protobuf": Metric, "/string": str, "/transparent": Sample}


def double(asked):
    if asked.value < 0:
        raise ValueError("negative")
    return Metric(name=asked.name, value=2 * asked.value)


def offer(node):
    node.parameters().declare("gain", 1.5, range=(0, 10))
    node.parameters().declare("mode", "slow")
    with node.create_service("/double", Metric, Metric, double), node.announce_liveliness():
        metrics, texts, samples = (node.advertise(*topic) for topic in TOPICS.items())
        for publisher in (metrics, texts, samples):
            publisher.wait_for_subscribers(1, PATIENCE)
        for number in NUMBERS:
            metrics.publish(Metric(name="né", value=number))
            texts.publish(f"né {number}")
            samples.publish(sample(number))
        roplat.spin()


def checked(received):
    assert received == sample(received.number)
    return received.number


def use_offer(node):
    subscribers = [node.subscriber(*topic) for topic in TOPICS.items()]
    shows = [lambda metric: f"{metric.name} {metric.value:g}", str, checked]
    for subscriber, show in zip(subscribers, shows, strict=True):
        for _ in NUMBERS:
            message, info = subscriber.recv_sample(PATIENCE)
            print(f"{info.topic[1:]}: {show(message)} from {info.sender}")

    client = node.create_client("/double", Metric, Metric)
    for value in (1.25, -1):
        try:
            reply = client.call(Metric(name="né", value=value), PATIENCE)
            print(f"service: {reply.name} {reply.value}")
        except roplat.HandlerFailed as error:
            assert "negative" in str(error)
            print("service: failed")

    remote = node.parameters_of("offerer")
    for gain, mode in [(2.5, "fast"), (11.0, "wild")]:
        try:
            remote.set_all({"gain": gain, "mode": mode}, PATIENCE)
        except roplat.InvalidArgument:
            print("parameters: refused")
        print("parameters:", remote.get("gain", PATIENCE), remote.get("mode", PATIENCE))

    events = queue.SimpleQueue()
    with node.watch_liveliness("/nodes/*", events.put):
        for _ in range(2):
            name, alive = events.get(timeout=PATIENCE)
            print("liveliness:", name, "alive" if alive else "gone", flush=True)


roplat.init("pairs")
if sys.argv[1] == "offer":
    offer(roplat.create_node("offerer"))
else:
    use_offer(roplat.create_node("user"))
