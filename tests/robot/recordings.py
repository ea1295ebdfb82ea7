"""Checks a recording with another reader of MCAP, and plays it."""

import contextlib
import json
import subprocess
from collections import Counter

import payload
from journal import require
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap_protobuf.decoder import DecoderFactory
from robot import RECORDED, ROPLAT
from stage import environment

PATIENCE = 600


def messages(path):
    """Each message's name, sequence number and payload, up to where the file was cut."""
    schemas, channels, factory = {}, {}, DecoderFactory()
    with path.open("rb") as file, contextlib.suppress(EndOfFile):
        for record in StreamReader(file).records:
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                decode = factory.decoder_for(record.message_encoding, schemas[record.schema_id])
                channels[record.id] = (record.topic, decode)
            elif isinstance(record, Message):
                name, decode = channels[record.channel_id]
                ((_, data),) = decode(record.data).ListFields()
                yield name, record.sequence, data


def check_contents(file, recorded):
    """Messages are whole and in their writer's order, and sequence numbers skip each gap."""
    counts, newest = Counter(), {}
    for name, sequence, data in recorded:
        stamp = payload.read(data)
        require(stamp, file, "has a torn message of", name)
        life, number = stamp
        if (name, life) in newest:
            last_number, last_sequence = newest[name, life]
            is_counted = 0 < number - last_number <= sequence - last_sequence
            require(is_counted, file, name, "goes from", last_number, "to", stamp)
        newest[name, life] = (number, sequence)
        counts[name] += 1
    return counts


def check(path, directory):
    """Gives the number of its messages, all of which `roplat play` has sent."""
    counts = check_contents(path.name, messages(path))
    require(counts.keys() <= set(RECORDED), path.name, "has", list(counts))
    played = subprocess.run(
        [ROPLAT, "play", path, "--rate", "inf", "--drain", "--json"],
        env=environment(directory),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    require(played.returncode == 0, path.name, "does not play:", played.stderr)
    sent = Counter({it["name"]: it["messages"] for it in json.loads(played.stdout)})
    require(sent == counts, path.name, "holds", counts, "but plays", sent)
    return counts.total()
