"""Measures what the robot holds, and checks that it does not grow."""

import contextlib
import os
from pathlib import Path

from journal import require

# What may come on top of a tenth. It covers threads that linger and the allocator's moods.
SLACK = {"descriptors": 4, "threads": 4, "mappings": 24, "kB": 2048, "files": 4, "shared kB": 8192}


def of_process(pid):
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "descriptors": len(os.listdir(process / "fd")),
        "threads": int(status["Threads"]),
        "mappings": (process / "maps").read_text().count("\n"),
        "kB": sum(int(status[key].split()[0]) for key in ("RssAnon", "VmSwap")),
    }


def of_directory(directory):
    blocks = []
    for parent, directories, files in os.walk(directory):
        for name in directories + files:
            with contextlib.suppress(FileNotFoundError):
                blocks.append(os.lstat(Path(parent, name)).st_blocks)
    return {"files": len(blocks), "shared kB": sum(blocks) // 2}


def require_flat(holder, samples):
    """The least of the last quarter must not pass the most of the first half.

    Gives the median of the second quarter and of the last, for each quantity.
    """
    quarter, medians = max(len(samples) // 4, 1), {}
    for quantity in samples[0]:
        values = [sample[quantity] for sample in samples]
        early, late = values[: 2 * quarter], values[-quarter:]
        limit = max(early) * 1.1 + SLACK[quantity]
        require(min(late) <= limit, holder, "has grown from", max(early), "to", min(late), quantity)
        medians[quantity] = [sorted(part)[quarter // 2] for part in (early[-quarter:], late)]
    return medians
