"""Ends under asyncio."""

import asyncio
import functools
import os
import random

import pytest

import roplat
from support import PATIENCE, Pose, in_thread


def in_loop(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        asyncio.run(asyncio.wait_for(test(*arguments, **named), PATIENCE))

    return run


async def started(coroutine):
    """A task that has got as far as it can."""
    task = asyncio.ensure_future(coroutine)
    for _ in range(5):
        await asyncio.sleep(0)
    assert not task.done()
    return task


@in_loop
async def test_two_tasks_pass_a_stream(ring):
    producer, consumer = ring(Pose, 2)

    async def send():
        with producer:
            await producer.wait_ready_async()
            for seq in range(500):
                await producer.push_async(Pose(seq))

    sender = asyncio.create_task(send())
    assert [pose.seq async for pose in consumer] == list(range(500))
    await sender


@in_loop
async def test_a_subscriber_awaits_each_new_value(latest):
    publisher, (subscriber,) = latest(Pose)
    for wait in [subscriber.wait_new_async, lambda: anext(aiter(subscriber))]:
        task = await started(wait())
        publisher.publish(Pose(4))
        assert (await task).seq == 4
    task = await started(subscriber.wait_async())
    publisher.close()
    with pytest.raises(roplat.PeerGone):
        await task


@in_loop
async def test_timeouts_say_why(ring):
    producer, consumer = ring(Pose)
    with pytest.raises(roplat.Timeout):
        await consumer.pop_async(timeout=0.01)
    with pytest.raises(roplat.Timeout):
        await roplat.wait_any_async([consumer], 0.01)
    consumer.close()
    with pytest.raises(roplat.NotReady):
        await producer.wait_ready_async(0.01)


@in_loop
async def test_cancelled_receives_lose_nothing(ring):
    producer, consumer = ring(Pose, 4)
    sender = in_thread(lambda: [producer.push(Pose(seq), PATIENCE) for seq in range(1500)])
    chance, stream, seen, cancelled = random.Random(1), aiter(consumer), [], 0
    descriptors = None
    while len(seen) < 1500:
        task = asyncio.ensure_future(consumer.pop_async() if chance.randrange(2) else anext(stream))
        for _ in range(chance.randrange(4)):
            await asyncio.sleep(0)
        task.cancel()
        try:
            seen.append((await task).seq)
        except asyncio.CancelledError:
            cancelled += 1
        descriptors = descriptors or len(os.listdir("/proc/self/fd"))
    sender.result(PATIENCE)
    assert seen == list(range(1500)) and cancelled > 0
    assert len(os.listdir("/proc/self/fd")) <= descriptors + 4


@in_loop
async def test_a_cancelled_push_sends_nothing(ring):
    producer, consumer = ring(Pose, 1)
    producer.push(Pose(1))
    task = await started(producer.push_async(Pose(2)))
    consumer.pop()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and consumer.try_pop() is None


@in_loop
async def test_a_quiet_wait_does_not_spin(ring, monkeypatch):
    producer, consumer = ring(Pose)
    selector, rounds = asyncio.get_running_loop()._selector, []
    select = selector.select
    monkeypatch.setattr(selector, "select", lambda timeout: rounds.append(1) or select(timeout))
    (await started(consumer.pop_async())).cancel()
    await asyncio.sleep(0)
    producer.push(Pose())
    await consumer.pop_async()
    producer.close()
    with pytest.raises(roplat.PeerGone):
        await consumer.pop_async()
    with pytest.raises(roplat.NotReady):
        await consumer.pop_async(0.2)
    assert len(rounds) < 30


@in_loop
async def test_a_flood_starves_no_other_task(ring):
    producer, consumer = ring(Pose)
    other = asyncio.create_task(asyncio.sleep(0.005))
    for _ in range(1_000_000):
        producer.push(Pose())
        await consumer.pop_async()
        if other.done():
            break
    assert other.done()


@in_loop
@pytest.mark.parametrize("from_thread", [False, True])
async def test_close_ends_an_await(ring, from_thread):
    _producer, consumer = ring(Pose)
    task = await started(consumer.pop_async())
    with pytest.raises(roplat.InUse, match="another task"):
        await consumer.pop_async()
    in_thread(consumer.close) if from_thread else consumer.close()
    with pytest.raises(roplat.Closed):
        await task


@in_loop
async def test_one_await_serves_many_ends(ring, latest):
    (producer, consumer), (publisher, (subscriber,)) = ring(Pose), latest(Pose)
    task = await started(roplat.wait_any_async([consumer, subscriber]))
    publisher.publish(Pose())
    assert await task is subscriber and subscriber.get_latest()
    task = await started(roplat.wait_any_async([subscriber, consumer]))
    producer.close()
    assert await task is consumer
