"""One side of a polling round trip between two Python processes, for `roplat-bench` to run.

A number goes back and forth, and each side adds one. A message is written and read whole. Of a
frame, which goes by loan, the first and the last cache line are. Each contestant's loop is spelt
out, since a Python call in it would cost as much as the channel does. For the same reason both
release a frame by dropping it, not by `with`.
"""

import argparse
import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

#: Takes so many turns, and gives the last number that it sent.
Player = Callable[[int], int]

LINE = 64
WARM_UP = 4096
BATCH = 64


def message_type(size: int) -> Any:
    fields = [("number", ctypes.c_uint64), ("rest", ctypes.c_uint8 * (size - 8))]
    return type("Message", (ctypes.Structure,), {"_fields_": fields})


#: What a frame's first and last line hold. Their bytes count the turns, modulo 256.
LINES = [bytes([number]) * LINE for number in range(256)]


def roplat_player(out: str, back: str, size: int, by_loan: bool, serves: bool) -> Player:
    import roplat

    kind = bytes if by_loan else message_type(size)
    consumer = roplat.ipc.consumer(back, kind)
    producer = roplat.ipc.producer(out, kind, payload_bytes=size if by_loan else 0)
    producer.wait_ready()
    message = kind(size) if by_loan else kind()
    if serves:
        producer.push(message)

    def messages(turns: int) -> int:
        for _ in range(turns):
            while (received := consumer.try_pop()) is None:
                pass
            message.number = number = received.number + 1
            producer.try_push(message)
        return number

    def frames(turns: int) -> int:
        for _ in range(turns):
            while not (view := consumer.borrow()):
                pass
            number = (view[0] | view[-1]) + 1 & 255
            loan = producer.loan(size)
            loan[:LINE] = loan[-LINE:] = LINES[number]
            loan.commit()
        return number

    return frames if by_loan else messages


def retry(attempt: Callable[[], T]) -> T:
    """Two processes that start at once race to create iceoryx2's directories and services."""
    deadline = time.monotonic() + 10
    while True:
        try:
            return attempt()
        except Exception:
            if time.monotonic() > deadline:
                raise


def iceoryx2_ports(out: str, back: str, kind: Any, slice_len: int | None) -> tuple[Any, Any]:
    """One publisher and one subscriber, with no history and the shortest queue."""
    import iceoryx2 as iox

    iox.set_log_level(iox.LogLevel.Error)
    config = iox.config.default()
    config.global_cfg.root_path = iox.Path.new(os.environ["ROPLAT_RUNTIME_DIR"])
    builder = iox.NodeBuilder.new().config(config)
    builder = builder.signal_handling_mode(iox.SignalHandlingMode.Disabled)
    node = retry(lambda: builder.create(iox.ServiceType.Ipc))

    def topic(name: str) -> Any:
        service = node.service_builder(iox.ServiceName.new(name))
        service = service.publish_subscribe(iox.Slice[kind] if slice_len else kind)
        service = service.max_publishers(1).max_subscribers(1).history_size(0)
        return service.subscriber_max_buffer_size(1).enable_safe_overflow(False).open_or_create()

    outward, inward = retry(lambda: topic(out)), retry(lambda: topic(back))
    subscriber = inward.subscriber_builder().create()
    while outward.dynamic_config.number_of_subscribers == 0:
        pass
    publisher = outward.publisher_builder()
    return (
        publisher.initial_max_slice_len(slice_len) if slice_len else publisher
    ).create(), subscriber


def iceoryx2_player(out: str, back: str, size: int, by_loan: bool, serves: bool) -> Player:
    """Reaches payloads through their raw addresses, which is faster than `payload()`."""
    kind = ctypes.c_uint8 if by_loan else message_type(size)
    publisher, subscriber = iceoryx2_ports(out, back, kind, size if by_loan else None)
    message, frame = kind(), ctypes.c_uint8 * size
    if serves:
        first = publisher.loan_slice_uninit(size) if by_loan else publisher.loan_uninit()
        ctypes.memset(first.payload_ptr, 0, size)
        first.assume_init().send()
    slot, line = kind * 1, ctypes.c_char * LINE
    # Roplat's `try_pop` always reads the whole message. Here a small one is left where it lies.
    is_large, copy = size > 256, slot()

    def messages(turns: int) -> int:
        for _ in range(turns):
            while (sample := subscriber.receive()) is None:
                pass
            received = kind.from_address(sample.payload_ptr)
            if is_large:
                copy[0] = received
            message.number = number = received.number + 1
            loan = publisher.loan_uninit()
            slot.from_address(loan.payload_ptr)[0] = message
            loan.assume_init().send()
        return number

    def frames(turns: int) -> int:
        for _ in range(turns):
            while (sample := subscriber.receive()) is None:
                pass
            data = frame.from_address(sample.payload_ptr)
            number = (data[0] | data[-1]) + 1 & 255
            loan = publisher.loan_slice_uninit(size)
            start = loan.payload_ptr
            line.from_address(start).raw = LINES[number]
            line.from_address(start + size - LINE).raw = LINES[number]
            loan.assume_init().send()
        return number

    return frames if by_loan else messages


def main() -> None:
    players = {"roplat": roplat_player, "iceoryx2": iceoryx2_player}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contestant", choices=players)
    parser.add_argument("side", choices=["ping", "pong"], help="ping measures and prints")
    parser.add_argument("name", help="the prefix of the channels' names")
    parser.add_argument(
        "batches", type=int, help=f"how many batches of {BATCH} round trips to time"
    )
    parser.add_argument("--bytes", type=int, default=32)
    parser.add_argument("--loan", action="store_true", help="send frames by loan")
    job = parser.parse_args()

    is_ping = job.side == "ping"
    there, back = f"{job.name}/there", f"{job.name}/back"
    channels = (there, back) if is_ping else (back, there)
    play = players[job.contestant](*channels, job.bytes, job.loan, is_ping)
    turns = WARM_UP + BATCH * job.batches
    done = Path(os.environ["ROPLAT_RUNTIME_DIR"], "done")
    if not is_ping:
        play(turns)
        # The last answer must not go with its writer.
        while not done.exists():
            time.sleep(0.001)
        return
    number, times = play(WARM_UP), []
    for _ in range(job.batches):
        start = time.perf_counter_ns()
        number = play(BATCH)
        times.append((time.perf_counter_ns() - start) / BATCH)
    if number != (2 * turns % 256 if job.loan else 2 * turns):
        raise SystemExit(f"the number is {number} after {turns} round trips")
    print(*times, sep="\n")
    done.touch()


if __name__ == "__main__":
    main()
