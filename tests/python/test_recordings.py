"""Recordings, as the public `mcap` package reads and writes them."""

import math
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.duration_pb2 import Duration
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer
from mcap_protobuf.decoder import DecoderFactory
from mcap_protobuf.schema import register_schema

import roplat

COMMAND = Path(sys.executable).with_name("roplat")


def run(*arguments):
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True, timeout=60)


def recorded(path, layout, value, *options):
    """Records one message, and gives it as the package decodes it."""
    command = [COMMAND, "record", "-o", path, "value", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        try:
            assert any(note.startswith("recording to") for note in recorder.stderr)
            run("pub", "value", value, "--type", layout, "--kind", "latest-value")
        finally:
            recorder.send_signal(signal.SIGINT)
    assert recorder.returncode == 0
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        [(schema, channel, _, message)] = reader.iter_decoded_messages()
    assert (schema.encoding, channel.topic) == ("protobuf", "value")
    return message


@pytest.mark.parametrize("options", [[], ["-c", "lz4"], ["-c", "zstd"]])
def test_a_struct(tmp_path, options):
    layout = "P(40,8){ok@0:bool,dx@1:i8,x@4:f32,n@8:u64,m@16:i64,from@24:BoundedStr<12>}"
    value = f'{{"ok":true,"dx":-7,"x":"NaN","n":{2**64 - 1},"m":{-(2**63)},"from":"é"}}'
    it = recorded(tmp_path / "r.mcap", layout, value, *options)
    assert (it.ok, it.dx, it.n, it.m, getattr(it, "from")) == (True, -7, 2**64 - 1, -(2**63), "é")
    assert math.isnan(it.x)


STEP = "Step(8,4):u8{Stop=0,Move=1{speed@4:f32}}"
MODE = "Mode(1,1):i8{Back=-1,Enum=1}"
TWINS = "T(2,1){a_b@0:T(1,1){速@0:u8},aB@1:T(1,1){y@0:i8}}"


@pytest.mark.parametrize(
    ("layout", "value", "text"),
    [
        ("f64", "0.1", "value: 0.1"),
        ("[u8]", "[104,105]", 'data: "hi"'),
        ("[i16]", "[-1,300]", "data: -1 data: 300"),
        ("[[f32;1];2]", "[[1],[2.5]]", "value { items: 1 } value { items: 2.5 }"),
        ("BoundedVec<u32,3>", "[7]", "value: 7"),
        (f"[{MODE}]", '["Back","Enum"]', "data: Back data: Enum"),
        (STEP, '{"Move":{"speed":0.5}}', "Move { speed: 0.5 }"),
        (f"[{STEP}]", '["Stop"]', "data { Stop { } }"),
        (TWINS, '{"a_b":{"速":1},"aB":{"y":-1}}', "a_b { u901f: 1 } aB { y: -1 }"),
        (
            "Frame<Info(4,4){width@0:u32},u8>",
            '{"header":{"width":2},"data":[104,105]}',
            'header { width: 2 } data: "hi"',
        ),
    ],
)
def test_each_kind_of_payload(tmp_path, layout, value, text):
    assert " ".join(str(recorded(tmp_path / "r.mcap", layout, value)).split()) == text


@pytest.mark.parametrize(
    "options",
    [
        *({"compression": compression} for compression in CompressionType),
        {"use_chunking": False, "use_statistics": False, "index_types": IndexType.NONE},
        {"repeat_channels": False, "repeat_schemas": False},
    ],
)
def test_a_protobuf_file_of_the_package_plays(tmp_path, options):
    sent = [Duration(seconds=number, nanos=5) for number in range(50)]
    with (tmp_path / "r.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=256, **options)
        writer.start()
        channel = writer.register_channel(
            "/lab/wait", "protobuf", register_schema(writer, Duration)
        )
        for time, message in enumerate(sent):
            writer.add_message(channel, time, message.SerializeToString(), time)
        writer.finish()
    with roplat.ipc.consumer("lab/wait", bytes) as consumer:
        run("play", tmp_path / "r.mcap")
        assert [Duration.FromString(consumer.try_pop()) for _ in sent] == sent
