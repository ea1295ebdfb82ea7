"""Signals, exits, forks, and handles that go while their callbacks run."""

import contextlib
import gc
import os
import signal
import sys
import threading
import weakref

import pytest

import roplat
from roplat import link
from support import PATIENCE, Inbox, eventually, in_thread

#: Each waiting call: what is to be closed, and the call on it.
WAITS = {
    "recv": ('node.subscriber("/t", str)', "it.recv()"),
    "wait": ('node.subscriber("/t", str)', "it.wait()"),
    "subscribers": ('node.advertise("/lonely", str)', "it.wait_for_subscribers()"),
    "call": ('node.create_client("/s", str, str)', 'it.call("")'),
    "server": ('node.create_client("/s", str, str)', "it.wait_for_server()"),
    "parameter": ('node.parameters_of("nobody")', 'it.set("gain", 1)'),
    "connected": ("node.context()", "it.wait_connected()"),
}
#: A callback of each kind, with what makes it run.
CALLBACKS = {
    "topic": lambda node, callback: (
        node.subscribe("/t", str, callback),
        lambda: node.advertise("/t", str).publish(""),
    ),
    "service": lambda node, callback: (
        node.create_service("/t", str, str, lambda text: callback(text) or ""),
        lambda: node.create_client("/t", str, str).call("", PATIENCE),
    ),
    "timer": lambda node, callback: (node.create_timer(0.01, callback), lambda: None),
    "liveliness": lambda node, callback: (
        node.watch_liveliness("/token", callback),
        lambda: node.announce_token("/token"),
    ),
    "diagnostics": lambda node, callback: (
        node.watch_diagnostics(callback),
        lambda: node.report("ok", "x", ""),
    ),
    "parameters": lambda node, callback: (
        node.parameters().watch(callback),
        lambda: node.parameters().set("x", node.parameters().declare("x", 1)),
    ),
    "registry": lambda node, callback: (node.registry().watch(callback), lambda: None),
    "lifecycle": lambda node, callback: (
        node.manage_lifecycle(callback),
        lambda: node.create_client("/lifecycle/test/command", bytes, bytes).call(
            CONFIGURE, PATIENCE
        ),
    ),
}
CONFIGURE = roplat.msgs.LifecycleCommand(
    transition=link.LifecycleTransition.CONFIGURE
).SerializeToString()
PRELUDE = """
roplat.init("lab")
node = roplat.create_node("child")
"""


def finish(child, status=0):
    output, errors = child.communicate(timeout=PATIENCE)
    assert (child.returncode, errors) == (status, "")
    return output


def test_ctrl_c_ends_each_wait(spawn):
    stuck = "node.create_timer(0.001, lambda: (started.set(), threading.Event().wait()))"
    slow = 'node.create_service("/slow", str, str, lambda _: threading.Event().wait())'
    waits = [
        *WAITS.values(),
        ("None", "roplat.spin()"),
        (stuck, "started.wait(), it.close()"),
        (slow, 'node.create_client("/slow", str, str).call("")'),
    ]
    # The signal comes from a thread, which also shows that the wait lets others run.
    child = spawn(f"""{PRELUDE}
import logging, signal
logging.disable()
started = threading.Event()
for make, wait in {waits!r}:
    it = eval(make)
    try:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        eval("lambda: [" + wait + "]")()
    except KeyboardInterrupt:
        print("interrupted")
""")
    assert finish(child).split() == ["interrupted"] * len(waits)


def test_sigterm_ends_spin_in_order(spawn):
    child = spawn(f"""{PRELUDE}
import signal
def announce():
    eventually(lambda: signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL)
    print(flush=True)
in_thread(announce)
roplat.spin()
print(signal.getsignal(signal.SIGTERM) is signal.SIG_DFL)
""")
    child.stdout.readline()
    child.send_signal(signal.SIGTERM)
    assert finish(child) == "True\n"


@pytest.mark.parametrize("whole", [False, True], ids=["handle", "context"])
@pytest.mark.parametrize("name", WAITS)
def test_close_from_another_thread_ends_each_wait(node, name, whole):
    make, wait = WAITS[name]
    names = {"it": eval(make, {"node": node})}
    waiting = in_thread(lambda: eval(wait, names))
    with pytest.raises(Exception, match=r"^$"):
        waiting.result(0.02)
    (node.context() if whole else names["it"]).close()
    assert isinstance(waiting.exception(PATIENCE), roplat.Closed)


def test_a_second_thread_on_a_subscriber_is_refused(node):
    subscriber = node.subscriber("/t", str)
    threads = [in_thread(subscriber.recv) for _ in range(2)]
    refused = eventually(lambda: [thread for thread in threads if thread.done()])[0]
    assert isinstance(refused.exception(), roplat.InUse)
    node.advertise("/t", str).publish("x")
    assert threads[threads[0] is refused].result(PATIENCE) == "x"


@pytest.mark.parametrize("ending", ["sys.exit(3)", "roplat.shutdown(); sys.exit(3)"])
@pytest.mark.parametrize("work", ["pass", "time.sleep(0.001)", "time.sleep(1000)", "while 1: pass"])
def test_exit_under_a_stream_of_callbacks(spawn, work, ending):
    child = spawn(f"""{PRELUDE}
import logging
logging.disable()
started, local = threading.Event(), threading.local()
def callback(*_):
    local.kept = node
    started.set()
    {work}
    return ""
kept = [
    node.subscribe("/t", str, callback),
    node.create_timer(0.0001, callback),
    node.create_service("/s", str, str, callback),
]
publisher, client = node.advertise("/t", str), node.create_client("/s", str, str)
in_thread(lambda: [publisher.try_publish("") for _ in iter(int, 1)])
in_thread(lambda: [client.call("") for _ in iter(int, 1)])
in_thread(node.subscriber("/quiet", str).recv)
started.wait()
{ending}
""")
    finish(child, 3)


def test_the_last_message_of_an_exit_handler_arrives(node, spawn):
    subscriber = node.subscriber("/t", str)
    script = 'import atexit\natexit.register(node.advertise("/t", str).publish, "stop")'
    finish(spawn(PRELUDE + script))
    assert subscriber.recv(PATIENCE) == "stop"


def test_a_forked_child_gets_errors_and_a_link_of_its_own(spawn):
    child = spawn(f"""{PRELUDE}
seen = Inbox()
subscription, timer = node.subscribe("/t", str, seen), node.create_timer(0.0001, lambda: None)
publisher, subscriber = node.advertise("/t", str), node.subscriber("/t", str)
client, parameters, context = node.create_client("/s", str, str), node.parameters(), node.context()
loan = node.advertise("/b", bytes).loan(4096)
inherited = [
    lambda: publisher.publish(""), subscriber.recv, lambda: client.call(""), parameters.all,
    node.registry, subscription.statistics, context.spin, lambda: context.create_node("x"),
    loan.commit, context.wait_connected, context.endpoints,
]
for _ in range(3):
    if (pid := os.fork()) == 0:
        for call in inherited:
            try:
                call()
                os._exit(1)
            except roplat.Forked:
                pass
        subscription.close()
        context.close()
        roplat.init("lab")
        own, echo = roplat.create_node("forked"), Inbox()
        with own.subscribe("/t", str, echo):
            own.advertise("/t", str).publish("child")
            sys.exit(echo.take() != "child")
    assert os.waitpid(pid, 0)[1] == 0
    assert seen.take() == "child"
    publisher.publish("parent")
    assert seen.take() == "parent"
""")
    finish(child)


@pytest.mark.parametrize("kind", CALLBACKS)
def test_a_callback_may_call_and_close_anything(node, kind):
    ready, done, other = threading.Event(), Inbox(), node.create_timer(0.001, lambda: None)

    def callback(*_):
        ready.wait()
        reply = node.create_client("/upper", str, str).call("x", PATIENCE)
        for it in (other, handle, node):
            it.close()
        roplat.shutdown()
        done(reply)

    with node.create_service("/upper", str, str, str.upper):
        handle, trigger = CALLBACKS[kind](node, callback)
        _triggered = in_thread(trigger)
        ready.set()
        assert done.take() == "X"


@pytest.mark.parametrize("kind", CALLBACKS)
def test_dropping_never_waits_for_a_callback_and_close_does(node, kind):
    started, release, ended = threading.Event(), threading.Event(), threading.Event()

    def callback(*_):
        started.set()
        release.wait()
        ended.set()

    handle, trigger = CALLBACKS[kind](node, callback)
    _triggered = in_thread(trigger)
    assert started.wait(PATIENCE)
    del handle
    release.set()
    assert ended.wait(PATIENCE)

    for event in (started, release, ended):
        event.clear()
    with node.create_timer(0.001, callback):
        assert started.wait(PATIENCE)
        threading.Timer(0.02, release.set).start()
    assert ended.is_set()


@pytest.mark.parametrize("end", [lambda it: it.pop().close(), list.clear], ids=["close", "drop"])
def test_a_handle_goes_while_its_callback_waits_for_the_gil(node, end):
    publisher, seen, interval = node.advertise("/t", str), [], sys.getswitchinterval()
    with contextlib.ExitStack() as stack:
        stack.callback(sys.setswitchinterval, interval)
        sys.setswitchinterval(1000)
        for _ in range(20):
            handles = [node.subscribe("/t", str, seen.append), node.create_timer(1e-4, seen.clear)]
            publisher.publish("")
            sum(range(100_000))
            while handles:
                end(handles)
            seen[:] = ["after"]
            eventually(lambda: publisher.subscribers() == 0)
            assert seen == ["after"]


def test_a_callback_that_runs_into_the_shutdown_is_not_at_fault(node, caplog):
    publisher, ended = node.advertise("/t", str), threading.Event()

    def publish_late():
        roplat.shutdown()
        ended.set()
        publisher.publish("")

    with node.create_timer(0.05, publish_late) as timer:
        assert ended.wait(PATIENCE) and not timer.closed
    assert node.diagnostics() == [] and "Traceback" not in caplog.text


def test_two_callbacks_close_each_other(node):
    both, done = threading.Barrier(3), Inbox()

    def close_other(index):
        both.wait()
        timers[1 - index].close()
        done(index)

    timers = [node.create_timer(0.001, lambda index=index: close_other(index)) for index in (0, 1)]
    both.wait()
    assert {done.take(), done.take()} == {0, 1}
    both.abort()


def test_a_cycle_through_a_callback_is_collected(node):
    class Listener:
        def __init__(self):
            self.seen = Inbox()
            self.subscription = node.subscribe("/t", str, self.hear)

        def hear(self, text):
            self.seen(text)

    listener, publisher = Listener(), node.advertise("/t", str)
    gc.collect()
    publisher.publish("kept")
    assert listener.seen.take() == "kept"
    listener = weakref.ref(listener)
    eventually(lambda: gc.collect() >= 0 and listener() is None)
    eventually(lambda: publisher.subscribers() == 0)


def test_a_handle_that_is_not_kept_ends_and_says_so(node, caplog):
    def forget():
        node.subscribe("/t", str, print)
        return "keep it in a variable" in caplog.text

    eventually(forget)
    assert node.advertise("/t", str).subscribers() == 0


def test_a_callback_s_thread_keeps_its_state(node):
    local, counts = threading.local(), Inbox()

    def count():
        local.count = getattr(local, "count", 0) + 1
        counts(local.count)

    with node.create_timer(0.001, count):
        assert [counts.take() for _ in range(3)] == [1, 2, 3]


def test_handles_leave_no_threads_or_descriptors(node):
    def usage():
        return [len(os.listdir(f"/proc/self/{what}")) for what in ("task", "fd")]

    def cycle():
        with node.create_service("/s", str, str, str), node.subscriber("/t", str):
            node.create_client("/s", str, str).call("", PATIENCE)
            node.advertise("/t", str).publish("")

    cycle()
    before = usage()
    for _ in range(30):
        cycle()
    eventually(lambda: all(now <= then + 2 for now, then in zip(usage(), before, strict=True)))


def test_a_closed_handle_raises_and_none_can_be_forged(node):
    publisher = node.advertise("/t", str)
    publisher.close()
    publisher.close()
    assert publisher.closed and repr(publisher) == '<closed roplat.link.Publisher "/t">'
    with pytest.raises(roplat.Closed, match="/t"):
        publisher.publish("")
    with pytest.raises(TypeError):
        link.Publisher.publish(node, "")
    with pytest.raises(TypeError):
        link.Publisher()
    with pytest.raises(TypeError):
        node.__class__ = link.Token
