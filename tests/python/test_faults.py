"""Signals, exits, forks, deaths and misuse, with real processes."""

import ctypes
import signal
import subprocess

import pytest

import roplat
from roplat import ipc
from support import (
    PATIENCE,
    WAITING_CALLS,
    Info,
    Pose,
    eventually,
    in_thread,
    is_waited_on,
    waiting_calls,
)


def outcome(child):
    output, errors = child.communicate(timeout=PATIENCE)
    return child.returncode, output, errors


def test_ctrl_c_ends_each_waiting_call_while_other_threads_run(spawn):
    child = spawn("""
        calls = waiting_calls()
        for name in WAITING_CALLS:
            end, call, _ = calls[name]
            in_thread(lambda: eventually(lambda: is_waited_on(end)) and print(name))
            try:
                call()
            except KeyboardInterrupt:
                assert end.status() == roplat.Status.CONNECTED
    """)
    for name in WAITING_CALLS:
        assert child.stdout.readline() == f"{name}\n"
        child.send_signal(signal.SIGINT)
    assert outcome(child) == (0, "", "")


def test_a_signal_handler_may_close_the_end_or_let_the_wait_go_on(spawn):
    child = spawn("""
        import signal
        consumer = roplat.ipc.consumer("r", Pose)
        signal.signal(signal.SIGUSR1, lambda *_: print("noted"))
        signal.signal(signal.SIGTERM, lambda *_: consumer.close())
        in_thread(lambda: eventually(lambda: is_waited_on(consumer)) and print("waiting"))
        for pose in consumer:
            print(pose.seq)
    """)
    producer = ipc.producer("r", Pose)
    assert child.stdout.readline() == "waiting\n"
    child.send_signal(signal.SIGUSR1)
    assert child.stdout.readline() == "noted\n"
    producer.push(Pose(5))
    assert child.stdout.readline() == "5\n"
    child.terminate()
    assert outcome(child) == (0, "", "")


@pytest.mark.parametrize("name", WAITING_CALLS)
def test_a_second_thread_is_refused_but_may_close(name):
    end, call, _peer = waiting_calls()[name]
    waiter = in_thread(call)
    eventually(lambda: is_waited_on(end))
    end.close()
    assert isinstance(waiter.exception(PATIENCE), roplat.Closed)


def test_close_frees_the_place_before_it_returns():
    for _ in range(50):
        consumer = ipc.consumer("r", Pose)
        in_thread(consumer.pop)
        eventually(lambda end=consumer: is_waited_on(end))
        consumer.close()


def test_threads_that_share_an_end_get_each_message_once_or_an_error():
    producer, consumer = roplat.comm.create_ring_buffer(Pose, 4)

    def receive():
        seen = []
        while True:
            try:
                seen.append(consumer.pop().seq)
            except roplat.InUse:
                eventually(lambda: not is_waited_on(consumer) or producer.closed)
            except (roplat.PeerGone, roplat.Closed):
                consumer.close()
                return seen

    receivers = [in_thread(receive) for _ in range(3)]
    with producer:
        for seq in range(1000):
            producer.push(Pose(seq), PATIENCE)
    assert sorted(seq for one in receivers for seq in one.result(PATIENCE)) == list(range(1000))


@pytest.mark.parametrize("ending", ["sys.exit(3)", "raise SystemExit(3)", "os._exit(3)"])
def test_a_process_exits_with_open_ends_views_and_busy_threads(spawn, ending):
    consumer = ipc.consumer("r", Pose)
    child = spawn(f"""
        import itertools, numpy
        producer, idle = roplat.ipc.producer("r", Pose), roplat.ipc.consumer("idle", Pose)
        writer, reader = roplat.comm.create_ring_buffer(bytes, 1)
        kept = numpy.asarray(writer.loan(10_000))
        in_thread(lambda: [writer.push(b"x") for _ in itertools.count()])
        in_thread(lambda: [None for _ in reader])
        in_thread(idle.pop)

        class ClosesLate:
            def __del__(self, ends=(idle, reader)):
                for end in ends:
                    end.close()

        late = ClosesLate()
        eventually(lambda: is_waited_on(idle))
        producer.push(Pose(8))
        {ending}
    """)
    assert outcome(child) == (3, "", "")
    assert [pose.seq for pose in consumer] == [8]


def test_the_log_is_delivered_before_exit(spawn):
    child = spawn("""
        producer, consumer = roplat.comm.create_ring_buffer(ctypes.c_bool, 1)
        producer.push(ctypes.c_bool.from_buffer_copy(b"\\x07"))
        assert consumer.try_pop() is None
    """)
    status, _, errors = outcome(child)
    assert status == 0 and errors.startswith("skipped an invalid message")


def test_a_forked_child_is_refused_and_harms_nothing(spawn):
    child = spawn("""
        producer, consumer = roplat.ipc.producer("r", bytes), roplat.ipc.consumer("r", bytes)
        busy = roplat.ipc.subscriber("l", Pose)
        waiter = in_thread(busy.wait_new)
        eventually(lambda: is_waited_on(busy))
        producer.push(b"first")
        producer.push(b"second")
        view, loan = consumer.borrow(), producer.loan(5)
        loan[:] = b"third"
        if (pid := os.fork()) == 0:
            calls = [consumer.try_pop, consumer.pop, consumer.borrow, consumer.try_pop_batch]
            calls += [lambda: producer.try_push(b""), producer.wait_ready, busy.get_latest]
            calls += [loan.commit, lambda: bytes(view), consumer.fileno]
            for call in calls:
                try:
                    sys.exit(f"{call} gave {call()}")
                except roplat.Forked:
                    pass
            assert consumer.status() == roplat.Status.FORKED
            busy.close()
            consumer.close()
            roplat.ipc.publisher("l", Pose).publish(Pose(4))
            sys.exit()
        assert os.waitpid(pid, 0)[1] == 0
        loan.commit()
        print(bytes(view), consumer.pop(), consumer.pop(), waiter.result(PATIENCE).seq)
    """)
    assert outcome(child) == (0, "b'first' b'second' b'third' 4\n", "")


def test_a_view_outlives_its_killed_writer_and_a_successor_is_taken_up(spawn):
    script = """
        publisher = roplat.ipc.publisher("l", Camera)
        publisher.publish((Info({0}), bytes([{0}]) * 100_000))
        sys.stdin.read()
    """
    subscriber, views = ipc.subscriber("l"), []
    for value in range(3):
        child = spawn(script.format(value))
        subscriber.wait(PATIENCE)
        views.append(subscriber.borrow())
        child.kill()
        with pytest.raises(roplat.PeerGone):
            subscriber.wait_new(PATIENCE)
    assert [(view.header.width, set(bytes(view))) for view in views] == [(n, {n}) for n in range(3)]


def test_wrong_values_and_handles_raise():
    producer, consumer = roplat.comm.create_ring_buffer(Pose, 4)
    longer = type("Longer", (Pose,), {"_fields_": [("more", ctypes.c_int)]})
    renamed = type("Other", (ctypes.Structure,), {"_fields_": Pose._fields_})
    for wrong in [None, 1, bytes(Pose()), {}, Pose, Info(), longer(), renamed()]:
        with pytest.raises(TypeError):
            producer.try_push(wrong)
    misuses = [
        roplat.comm.Producer,
        roplat.Slice,
        lambda: object.__new__(roplat.comm.Consumer),
        lambda: roplat.comm.Consumer.try_pop(producer),
        lambda: roplat.wait_any([consumer, None]),
        lambda: producer.loan(1),
        lambda: len(producer.loan()),
        lambda: consumer.pop("soon"),
    ]
    for misuse in misuses:
        with pytest.raises(TypeError):
            misuse()
    assert consumer.try_pop() is None


def test_the_command_has_exit_statuses_and_heeds_ctrl_c(command):
    assert subprocess.run([command, "nonsense"], capture_output=True).returncode == 2
    assert subprocess.check_output([command, "--version"], text=True).split() == [
        "roplat",
        roplat.__version__,
    ]
    with ipc.publisher("l", Pose) as publisher:
        publisher.publish(Pose())
        with subprocess.Popen([command, "echo", "l"], stdout=subprocess.PIPE) as echo:
            assert echo.stdout.readline()
            echo.send_signal(signal.SIGINT)
            assert echo.wait(PATIENCE) == -signal.SIGINT
