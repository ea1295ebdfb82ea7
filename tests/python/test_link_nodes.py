"""Contexts, services, liveliness, and what a node offers by itself."""

import ctypes
import logging
import socket
import subprocess
import sys
import threading

import numpy
import pytest

import roplat
from roplat import link, msgs
from support import PATIENCE, Inbox, diagnostic, eventually, in_thread


def test_the_global_context():
    with roplat.init("r1", namespace="left/arm") as context:
        assert (roplat.context().robot_id, context.namespace) == ("r1", "left/arm")
        assert context.connection() is link.Connection.LOCAL and context.listening() == []
        with pytest.raises(roplat.InUse):
            roplat.init("r2")
        spinning = in_thread(roplat.spin)
        roplat.shutdown()
        spinning.result(PATIENCE)
        assert context.closed
    with pytest.raises(roplat.Closed):
        roplat.create_node("late")
    roplat.shutdown()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"profile": "mesh"}, roplat.InvalidArgument),
        ({"namespace": "a b"}, roplat.InvalidArgument),
        ({"connect": "robot"}, roplat.InvalidArgument),
        ({"retry_interval": 0}, roplat.InvalidArgument),
        ({"exit_condition": True}, TypeError),
        ({"listen": 7447}, TypeError),
        ({"colour": "red"}, TypeError),
    ],
)
def test_bad_options_are_refused(options, error):
    with pytest.raises(error):
        link.Context("lab", **options)


def test_an_endpoint_that_is_taken_and_an_exit_condition():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        endpoint, given_up = f"tcp/127.0.0.1:{taken.getsockname()[1]}", threading.Event()
        with pytest.raises(roplat.NetworkError):
            link.Context("lab", profile="router", listen=endpoint)
        options = {"connect": [endpoint], "retry_interval": 0.05, "exit_condition": given_up.is_set}
        with link.Context("lab", profile=link.Profile.CLIENT, **options) as context:
            with pytest.raises(roplat.Timeout):
                context.wait_connected(0.1)
            assert context.connection() == "connecting"
            given_up.set()
            with pytest.raises(roplat.Closed):
                context.wait_connected(PATIENCE)


def test_mutual_tls(tmp_path, runtime_dir):
    def certify(name, *arguments):
        request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*request.split(), *files, *arguments], cwd=tmp_path, check=True)

    certify("ca")
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    certify("robot", "-CA", "ca.pem", "-CAkey", "ca.key", *extensions.split())
    tls = link.Tls(tmp_path / "ca.pem", tmp_path / "robot.pem", tmp_path / "robot.key", mutual=True)
    with link.Context("lab", profile="router", listen="tls/127.0.0.1:0", tls=tls) as robot:
        dialling = {
            "profile": "client",
            "connect": robot.listening(),
            "runtime_dir": runtime_dir / "far",
        }
        with (
            robot.create_node("server").create_service("/upper", str, str, str.upper),
            link.Context("lab", tls=tls, **dialling) as laptop,
            link.Context("lab", tls=link.Tls(tls.ca), **dialling) as stranger,
        ):
            client = laptop.create_node("client").create_client("/upper", str, str)
            assert client.call("né", PATIENCE) == "NÉ"
            assert stranger.connection() == "connecting"


def test_padding_reaches_another_host_as_zeros(runtime_dir):
    class Loose(ctypes.Structure):
        _fields_ = (("small", ctypes.c_uint8), ("wide", ctypes.c_uint16))

    dirty, clean = Loose.from_buffer_copy(b"a?bc"), b"a\0bc"
    with (
        link.Context("lab", profile="router", listen="tcp/127.0.0.1:0") as robot,
        link.Context(
            "lab", profile="client", connect=robot.listening(), runtime_dir=runtime_dir / "far"
        ) as laptop,
    ):
        near, far = robot.create_node("near"), laptop.create_node("far")
        heard, out = far.subscriber("/loose", bytes), near.advertise("/loose", Loose)
        out.wait_for_subscribers(1, PATIENCE)
        out.publish(dirty)
        with out.loan() as loan:
            loan.value = dirty
            loan.commit()
        assert [heard.recv(PATIENCE), heard.recv(PATIENCE)] == [clean, clean]
        with near.create_service("/s", bytes, Loose, lambda _: dirty):
            assert far.create_client("/s", bytes, bytes).call(b"", PATIENCE) == clean


def test_each_failure_of_a_call_has_its_exception(node, caplog):
    client, release = node.create_client("/s", str, str), threading.Event()
    with pytest.raises(roplat.NoServer):
        client.call("x", 0.01)
    with pytest.raises(roplat.NoServer):
        client.wait_for_server(0.06)
    with node.create_service("/s", str, str, lambda key: {"none": None}[key]):
        client.wait_for_server(PATIENCE)
        assert client.has_server()
        with pytest.raises(roplat.HandlerFailed, match=r"raised KeyError: 'x' at .*nodes\.py:\d+"):
            client.call("x", PATIENCE)
        assert "Traceback" in caplog.text
        with pytest.raises(roplat.HandlerFailed, match="TypeError"):
            client.call("none", PATIENCE)
        with pytest.raises(roplat.HandlerFailed, match="are no string"):
            node.create_client("/s", bytes, str).call(b"\xff", PATIENCE)
        with pytest.raises(roplat.SchemaMismatch):
            node.create_client("/s", msgs.Metric, str).call(msgs.Metric(), PATIENCE)
    junk = node.create_service("/junk", str, bytes, lambda _: b"\xff")
    with junk, pytest.raises(roplat.HandlerFailed, match="reply"):
        node.create_client("/junk", str, str).call("", PATIENCE)
    with node.create_service("/slow", str, str, lambda _: str(release.wait())):
        slow = node.create_client("/slow", str, str)
        slow.wait_for_server(PATIENCE)
        with pytest.raises(roplat.Timeout):
            slow.call("x", 0.1)
        release.set()


def test_a_server_that_dies_in_a_call_is_gone_and_offline(node, spawn):
    tokens, nodes = Inbox(), Inbox()
    with node.watch_liveliness("/nodes/*", tokens), node.registry().watch(nodes):
        assert nodes.take() == ("test", node.instance_id, "alive")
        spawn("""
            roplat.init("lab")
            node = roplat.create_node("frail")
            token = node.announce_liveliness()
            service = node.create_service("/s", str, str, lambda _: os._exit(1))
            roplat.spin()
        """)
        assert tokens.take() == ("/nodes/frail", True)
        with pytest.raises(roplat.ServerGone):
            node.create_client("/s", str, str).call("x", PATIENCE)
        assert tokens.take() == link.LivelinessEvent("/nodes/frail", False)
        assert [nodes.take().state for _ in range(2)] == ["alive", link.NodeState.OFFLINE]


def test_the_registry_describes_nodes(node):
    with roplat.create_node("lidar") as lidar, node.registry() as registry:
        lidar.describe("device", "1.2.3")
        lidar.report("error", "motor", "stalled")

        def described():
            found = registry.nodes()[0]
            return found.health is link.HealthState.ERROR and found.info and found

        status = eventually(described)
        assert (status.name, status.heartbeat.health) == ("lidar", msgs.HEALTH_STATE_ERROR)
        eventually(lambda: registry.nodes()[0].info.kind == msgs.NODE_KIND_DEVICE)
        lidar.close()
        eventually(lambda: [it.name for it in registry.nodes()] == ["test"])


def test_parameters(node, tmp_path):
    (tmp_path / "robot.toml").write_text("[test]\ngain = 2\nwheel.count = 6\n")
    own, changes = node.parameters(), Inbox()
    own.load(tmp_path / "robot.toml")
    assert own.declare("gain", 1.5, range=(0, 10), description="of the loop") == 2.0
    assert own.declare("wheel.count", 4, read_only=True) == 6
    own.declare("mode", "slow", one_of=["slow", "fast"])
    for name, default in {"on": True, "key": b"\0", "ticks": ctypes.c_uint64(1)}.items():
        own.declare(name, default)

    remote = roplat.create_node("tuner").parameters_of("test")
    with own.watch(changes):
        values = {"gain": 3.0, "mode": "fast", "on": False, "key": b"k", "ticks": 2**64 - 1}
        remote.set_all(values, PATIENCE)
        assert changes.take() == values
        own.set("gain", numpy.float32(0.5))
        assert changes.take() == {"gain": 0.5}
    assert remote.all(PATIENCE) == own.all() == values | {"gain": 0.5, "wheel.count": 6}
    remote.set("gain", numpy.int8(4), PATIENCE)
    assert repr(remote.get("gain", PATIENCE)) == repr(own.get("gain")) == "4.0"
    assert remote.describe(["gain"], PATIENCE)[0].definition.description == "of the loop"

    for name, value in {"gain": 11, "mode": "wild", "on": 1, "wheel.count": 1, "x": 1}.items():
        with pytest.raises(roplat.InvalidArgument, match=name):
            own.set_all({"ticks": 5, name: value})
        with pytest.raises(roplat.InvalidArgument, match=name):
            remote.set(name, value, PATIENCE)
    assert own.get("ticks") == 2**64 - 1
    with pytest.raises(TypeError, match="list"):
        own.declare("bytes", [1, 2])
    with pytest.raises(OverflowError):
        own.set("ticks", 2**64)
    with pytest.raises(roplat.NoServer):
        node.parameters_of("nobody").get("gain", 0.06)


def test_diagnostics(node, caplog):
    found = Inbox()
    with node.watch_diagnostics(found):
        node.report(link.Level.WARNING, "battery", "15 % left")
        assert str(found.take()) == "custom on battery: 15 % left"
    eventually(lambda: "15 % left" in caplog.text)
    with pytest.raises(ValueError, match="ok, warning, error"):
        node.report("grave", "battery", "")


@pytest.mark.parametrize("error", [ValueError, SystemExit])
def test_an_exception_is_a_diagnostic_and_the_handle_goes_on(node, caplog, capfd, error):
    calls = []

    def fail():
        calls.append(None)
        raise error("on purpose")

    with node.create_timer(0.001, fail):
        eventually(lambda: len(calls) >= 20)
    found = diagnostic(node, "callback_failure")
    assert found.message.startswith(f"the callback raised {error.__name__}: on purpose at ")
    assert 1 <= caplog.text.count("Traceback") < found.count
    assert "panic" not in capfd.readouterr().err


def test_lifecycle(node):
    made = []

    def handle(transition):
        made.append(transition)
        assert transition is not link.LifecycleTransition.DEACTIVATE

    assert node.lifecycle_state() is link.LifecycleState.ACTIVE
    with node.manage_lifecycle(handle) as lifecycle:
        assert lifecycle.transition("configure") is link.LifecycleState.INACTIVE
        with pytest.raises(roplat.InvalidArgument, match="its state is"):
            lifecycle.transition(link.LifecycleTransition.RESET_ERROR)
        types = msgs.LifecycleCommand, msgs.LifecycleCommandResponse
        command = msgs.LifecycleCommand(transition=link.LifecycleTransition.ACTIVATE)
        reply = node.create_client("/lifecycle/test/command", *types).call(command, PATIENCE)
        assert reply.state == node.lifecycle_state() == link.LifecycleState.ACTIVE
        with pytest.raises(roplat.HandlerFailed, match="AssertionError"):
            lifecycle.transition("deactivate")
        assert lifecycle.transition("reset_error") is link.LifecycleState.UNCONFIGURED
    assert list(map(str, made)) == ["configure", "activate", "deactivate", "reset_error"]


def test_logs(node):
    records, logger = node.subscriber("/logs/test", msgs.LogRecord), logging.Logger("arm")
    eventually(lambda: node.log("trace", "") or records.try_recv() is not None)
    node.log(link.LogLevel.INFO, "plain")
    line = sys._getframe().f_lineno - 1
    logger.addHandler(link.LogHandler(node))
    logger.warning("%d joints", 6)
    plain = next(record for record in records if record.message)
    assert (plain.level, plain.file, plain.line) == (msgs.LOG_LEVEL_INFO, __file__, line)
    logged = records.recv(PATIENCE)
    assert (logged.level, logged.logger_name) == (msgs.LOG_LEVEL_WARNING, "arm")
    assert (logged.message, logged.function_name) == ("6 joints", "test_logs")


@pytest.mark.parametrize(
    "name", ["HealthState", "LifecycleState", "LifecycleTransition", "LogLevel", "NodeKind"]
)
def test_an_enum_has_the_numbers_of_the_built_in_one(name):
    ours, theirs = getattr(link, name), getattr(msgs, name)
    assert {*ours, 0} == set(theirs.values())
    assert all(theirs.Name(member).endswith(f"_{member.name}") for member in ours)
