"""The built-in messages, with each protobuf runtime and beside a generated copy."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from roplat import msgs
from support import PATIENCE

#: `make test` installs older runtimes here.
OLDER = Path(sys.prefix) / "protobuf"
RUNTIMES = ["pinned", "3.20.3", "4.21.12", "4.25.9"]

#: What a generated `common_pb2` does when it is imported.
OWN_COPY = """
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder
from roplat._link import built_in_descriptors
(file,) = descriptor_pb2.FileDescriptorSet.FromString(built_in_descriptors()[0]).file
file.options.java_package = "differs"
own = {"DESCRIPTOR": descriptor_pool.Default().AddSerializedFile(file.SerializeToString())}
builder.BuildMessageAndEnumDescriptors(own["DESCRIPTOR"], own)
builder.BuildTopDescriptorsAndMessages(own["DESCRIPTOR"], "common_pb2", own)
"""
BUILT_IN = "from roplat.msgs.common.v1 import Metric\n"
EXCHANGE = f"""
import google.protobuf, roplat
roplat.init("lab")
node = roplat.create_node("test")
subscribers = node.subscriber("/t", Metric), node.subscriber("/t", own["Metric"])
beats = node.subscriber("/nodes/*/info", roplat.msgs.NodeInfo)
publisher = node.advertise("/t", Metric)
publisher.publish(own["Metric"](value=2, labels=[{{"key": "k"}}]))
assert [it.recv({PATIENCE}).labels[0].key for it in subscribers] == ["k", "k"]
assert beats.recv({PATIENCE}).kind == roplat.msgs.NodeKind.NODE_KIND_APPLICATION
print(google.protobuf.__version__)
"""


def run(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


@pytest.mark.parametrize("implementation", ["default", "python"])
@pytest.mark.parametrize("imports", [OWN_COPY + BUILT_IN, BUILT_IN + OWN_COPY], ids=["own", "ours"])
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_they_work_beside_a_generated_copy(runtime, imports, implementation):
    variables = {"PYTHONPATH": str(OLDER / runtime)}
    if implementation == "python":
        variables["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = implementation
    assert runtime in ("pinned", run(imports + EXCHANGE, **variables))


def test_each_package_has_its_messages():
    root = Path(__file__).parents[2] / "roplat/proto/openember/msgs"
    for file in root.glob("*/v1/*.proto"):
        lines = [line.split() for line in file.read_text().splitlines() if not line.startswith(" ")]
        package = getattr(msgs, file.stem).v1
        for name in (line[1] for line in lines if line[:1] in (["message"], ["enum"])):
            assert getattr(package, name) is getattr(msgs, name)
    assert "NodeInfo" in msgs.__all__ and len(list(root.iterdir())) == 6


def test_they_can_be_pickled():
    message = msgs.Status(code=1, details=[msgs.KeyValue(key="k")])
    assert pickle.loads(pickle.dumps(message)) == message


def test_link_needs_no_protobuf_and_channels_import_no_link():
    script = """
import sys
sys.modules["google"] = None
import roplat
assert not {"roplat.link", "asyncio", "logging"} & set(sys.modules)
roplat.init("lab")
node = roplat.create_node("test")
assert node.advertise("/t", str).publish("") and node.registry().nodes()[0].name == "test"
try:
    roplat.msgs
except ImportError as error:
    print(error)
"""
    assert run(script) == "roplat.msgs needs protobuf: pip install protobuf"
