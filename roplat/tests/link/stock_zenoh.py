"""A zenoh client that knows nothing of Roplat but its keys and its protobuf schemas."""

import json
import sys
from pathlib import Path

import zenoh
from google.protobuf import descriptor_pb2, message_factory

PREFIX = "openember/r1/lab"
PATIENCE = 60


def say(line):
    print(f"actor: {line}")


def load(path):
    files = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file
    return message_factory.GetMessages(files)


def call(session, name, payload):
    (reply,) = session.get(f"{PREFIX}/{name}", payload=payload, timeout=PATIENCE)
    return reply.ok.payload.to_bytes()


def reverse(query):
    with query:
        text = query.payload.to_string() if query.payload else ""
        if text:
            query.reply(query.key_expr, text[::-1])
        else:
            query.reply_err("nothing to reverse")


def set_gain(session, classes, gain):
    request = classes["openember.msgs.parameter.v1.SetParameterRequest"]()
    request.header.request_id = "ticket-1"
    parameter = request.parameters.add()
    parameter.definition.name = "gain"
    parameter.value.double_value = gain
    reply = call(session, "parameter/robot/set", request.SerializeToString())
    response = classes["openember.msgs.parameter.v1.SetParameterResponse"].FromString(reply)
    say(f"set {gain}: code {response.status.code} for {response.header.request_id}")


def main(endpoint, schemas):
    config = {
        "mode": "client",
        "connect": {"endpoints": [endpoint]},
        "listen": {"endpoints": []},
        "scouting": {"multicast": {"enabled": False}, "gossip": {"autoconnect": []}},
    }
    with zenoh.open(zenoh.Config.from_json5(json.dumps(config))) as session:
        tokens = session.liveliness().declare_subscriber(f"{PREFIX}/**", history=True)
        say(f"token {tokens.recv().key_expr}")
        say(f"reply {call(session, 'shout', b'quiet').decode()}")

        payload = session.declare_subscriber(f"{PREFIX}/nodes/robot/heartbeat").recv().payload
        classes = load(schemas / "node")
        beat = classes["openember.msgs.node.v1.NodeHeartbeat"].FromString(payload.to_bytes())
        place = f"{beat.header.robot_id}/{beat.header.namespace_name}"
        say(f"heartbeat of {beat.node_name} in {place}, health {beat.health}")
        for gain in (2.5, 99.0):
            set_gain(session, load(schemas / "parameter"), gain)

        samples = session.declare_subscriber(f"{PREFIX}/out")
        with (
            session.declare_queryable(f"{PREFIX}/reverse", reverse),
            session.liveliness().declare_token(f"{PREFIX}/nodes/stock"),
        ):
            session.put(f"{PREFIX}/in/x", "hello", attachment=b"not an envelope")
            sample = samples.recv()
            say(f"sample {sample.key_expr} {sample.payload.to_bytes()}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
