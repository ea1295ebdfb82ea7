"""Link under asyncio."""

import asyncio
import contextlib
import functools
import random
import threading

import pytest

import roplat
from support import PATIENCE, diagnostic, in_thread


def in_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), PATIENCE))

    return run


@in_loop
async def test_receiving(node):
    subscriber, publisher = node.subscriber("/t", str, deadline=0.01), node.advertise("/t", str)
    with pytest.raises(roplat.Timeout):
        await subscriber.recv_async(0.05)
    assert subscriber.statistics().deadlines_missed == 1
    asyncio.get_running_loop().call_later(0.01, publisher.publish, "")
    message, info = await subscriber.recv_sample_async()
    assert (message, info.sequence) == ("", 1)

    publisher.publish("last")
    asyncio.get_running_loop().call_later(0.01, subscriber.close)
    assert [message async for message in subscriber] == ["last"]


@in_loop
async def test_a_second_task_is_refused_and_shutdown_ends_the_first(node):
    subscriber = node.subscriber("/t", str)
    tasks = [asyncio.ensure_future(subscriber.recv_async()) for _ in range(2)]
    (refused,), (waiting,) = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    assert isinstance(refused.exception(), roplat.InUse)
    in_thread(roplat.shutdown)
    with pytest.raises(roplat.Closed):
        await waiting


@in_loop
async def test_cancelled_receives_lose_no_message(node):
    subscriber, publisher = node.subscriber("/t", str), node.advertise("/t", str)
    room, received, cancelled = threading.Semaphore(2), [], 0
    in_thread(lambda: [room.acquire() and publisher.publish(str(n)) for n in range(1000)])
    while len(received) < 1000:
        task = asyncio.ensure_future(subscriber.recv_async())
        for _ in range(random.randrange(4)):
            await asyncio.sleep(0)
        cancelled += task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            received.append(int(await task))
            room.release()
    assert received == list(range(1000)) and cancelled > 0


@in_loop
async def test_a_task_that_waits_does_not_spin(node, monkeypatch):
    subscriber, publisher = node.subscriber("/t", str), node.advertise("/t", str)
    publisher.publish("one")
    await subscriber.recv_async()
    publisher.close()
    loop, sleeps = asyncio.get_running_loop(), []
    add_reader = loop.add_reader
    monkeypatch.setattr(loop, "add_reader", lambda *it: sleeps.append(add_reader(*it)))
    with pytest.raises(roplat.Timeout):
        await subscriber.recv_async(0.2)
    assert len(sleeps) < 10


@in_loop
async def test_calls_run_side_by_side_and_an_async_handler_takes_them_in_turn(node):
    running = []

    async def handle(text):
        running.append(text)
        await asyncio.sleep(0)
        assert running.pop() == text and not running
        return text.upper() or 1 / 0

    client = node.create_client("/s", str, str)
    calls = asyncio.gather(*(client.call_async(f"x{number}") for number in range(80)))
    await asyncio.sleep(0)
    with node.create_service("/s", str, str, handle):
        assert await calls == [f"X{number}" for number in range(80)]
        with pytest.raises(roplat.HandlerFailed, match="ZeroDivisionError"):
            await client.call_async("")


@in_loop
async def test_a_call_ends_by_timeout_cancelling_or_close(node):
    client, handled = node.create_client("/s", str, str), []
    with pytest.raises(roplat.NoServer):
        await client.call_async("timed out", 0.01)
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(client.call_async("cancelled"), 0.01)
    with node.create_service("/s", str, str, lambda text: handled.append(text) or ""):
        assert await client.call_async("sent") == ""
    assert handled == ["sent"]
    lonely = node.create_client("/nobody", str, str)
    asyncio.get_running_loop().call_later(0.01, lonely.close)
    with pytest.raises(roplat.Closed):
        await lonely.call_async("x")


@in_loop
async def test_an_async_callback_runs_on_the_loop_and_none_starts_after_close(node):
    started, release, seen = asyncio.Event(), asyncio.Event(), asyncio.Queue()

    async def callback(text):
        started.set()
        await release.wait()
        seen.put_nowait(text)

    with node.subscribe("/t", str, callback):
        publisher = node.advertise("/t", str)
        publisher.publish("one")
        publisher.publish("two")
        await started.wait()
    release.set()
    assert await seen.get() == "one"
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(seen.get(), 0.05)


def test_an_async_callback_needs_a_running_loop(node):
    async def tick():
        pass

    async def start():
        return node.create_timer(0.001, tick)

    with pytest.raises(RuntimeError, match="running event loop"):
        node.create_timer(1, tick)
    with asyncio.run(start()):
        assert "loop is closed" in diagnostic(node, "callback_failure").message
