"""What the public `mcap` and `zenoh` packages do, knowing nothing of Roplat."""

import json
import sys
import time
from pathlib import Path

import zenoh
from google.protobuf import descriptor_pb2, message_factory
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from mcap_protobuf.decoder import DecoderFactory
from mcap_protobuf.schema import register_schema


def read(path):
    with open(path, "rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for _, channel, _, message in reader.iter_decoded_messages():
            print(channel.topic, *str(message).split())


def write(path, compression, descriptors, name):
    files = descriptor_pb2.FileDescriptorSet.FromString(Path(descriptors).read_bytes()).file
    message = message_factory.GetMessages(files)[name]
    with open(path, "wb") as file:
        writer = Writer(file, chunk_size=256, compression=CompressionType[compression])
        writer.start()
        channel = writer.register_channel("/power", "protobuf", register_schema(writer, message))
        for number in range(50):
            payload = message(name="volts", value=number).SerializeToString()
            writer.add_message(channel, number, payload, number)
        writer.finish()


def stock(endpoint, *samples):
    config = {
        "mode": "client",
        "connect": {"endpoints": [endpoint]},
        "listen": {"endpoints": []},
        "scouting": {"multicast": {"enabled": False}, "gossip": {"autoconnect": []}},
    }

    def reverse(query):
        with query:
            query.reply(query.key_expr, query.payload.to_string()[::-1])

    with (
        zenoh.open(zenoh.Config.from_json5(json.dumps(config))) as session,
        session.declare_queryable("openember/r1/reverse", reverse),
    ):
        while True:
            for sample in samples:
                name, payload = sample.split("=")
                session.put(f"openember/r1/{name}", bytes.fromhex(payload))
            time.sleep(0.02)


if __name__ == "__main__":
    {"read": read, "write": write, "stock": stock}[sys.argv[1]](*sys.argv[2:])
