"""The link between the two hosts: a TCP proxy on loopback that can be cut."""

import asyncio
import contextlib


class Proxy:
    def __init__(self, target):
        """`target()` gives the port to dial, or `None` while there is none."""
        self.target = target
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.is_cut = False
        self.ends = set()

    async def listen(self):
        self.server = await asyncio.start_server(self.accept, "127.0.0.1", 0)
        return self.server.sockets[0].getsockname()[1]

    def stall(self):
        """Holds all bytes back, and tells nobody."""
        self.flowing.clear()

    def cut(self):
        """Drops the connections with what is in them, and each new one."""
        self.is_cut = True
        for end in self.ends:
            end.transport.abort()

    def mend(self):
        self.is_cut = False
        self.flowing.set()

    async def close(self):
        self.server.close()
        self.cut()
        self.flowing.set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    async def accept(self, far_in, far_out):
        with contextlib.closing(far_out), contextlib.suppress(OSError):
            if not self.is_cut and (port := self.target()):
                near_in, near_out = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(self.carry(far_in, near_out), self.carry(near_in, far_out))

    async def carry(self, source, sink):
        self.ends.add(sink)
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 16):
                await self.flowing.wait()
                sink.write(data)
                await sink.drain()
        await self.flowing.wait()
        self.ends.remove(sink)
        sink.close()
