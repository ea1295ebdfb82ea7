"""What every stream carries. `node.cpp` and `src/journal.rs` make and check the same bytes.

A stamp is three numbers: the writer's life, the message's number in that life, and a checksum of
both and of the length. A payload is its stamp over and over, so any byte of another message shows.
"""

import struct

STAMP = struct.Struct("=3Q")
FIXED_STAMPS = 4


def stamped(life, number, stamps):
    checksum = ((life << 48) + (number << 20) + stamps) * 0x9E3779B97F4A7C15 % 2**64
    return STAMP.pack(life, number, checksum) * stamps


def make(life, number, largest):
    """A payload of about `largest` bytes, or down to 2,048 times fewer. Zero is the fixed size."""
    stamps = (largest // STAMP.size >> number % 12) + 1 if largest else FIXED_STAMPS
    return stamped(life, number, stamps)


def read(payload):
    """Its life and number, or `None` if it is torn."""
    life, number, _ = STAMP.unpack_from(payload.ljust(STAMP.size))
    is_whole = payload and payload == stamped(life, number, len(payload) // STAMP.size)
    return (life, number) if is_whole else None
