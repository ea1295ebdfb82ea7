"""Accounts for every message, from the journals alone.

A process can be killed between a call and its line. So a killed writer may have sent one message
more than it wrote down, and a killed reader may have taken one more.
"""

import itertools
from collections import Counter

from journal import Entry, require
from robot import CAPACITY, MEMBERS

START = Entry("got", 1, 0)


class Account:
    """Of one stream and one reader. `lives` has each member's, in order."""

    def __init__(self, stream, reader, lives, rounds):
        self.stream, self.rounds = stream, rounds
        self.name = f"{stream.name}, read by {reader}:"
        self.writers, self.readers = lives[stream.writer], lives[reader]
        self.crosses = stream.crosses_to(reader)
        self.senders, self.receivers = (
            lives[f"{MEMBERS[member].host}-bridge"] if self.crosses else []
            for member in (stream.writer, reader)
        )
        self.tally = Counter()

    def settle(self):
        """Says what became of the messages, or raises `Broken`."""
        for life in self.writers + self.readers:
            require(all(it.word != "torn" for it in self.of(life)), self.name, "a message was torn")
        for writer in self.writers:
            for number, it in enumerate(self.of(writer), 1):
                require(it.number == number, self.name, "the writer went on with", it)
        for it in itertools.chain.from_iterable(map(self.of, self.readers)):
            is_known = 1 <= it.life <= len(self.writers) and it.number <= self.sent(it.life) + 1
            require(is_known, self.name, "nobody sent", it)
        getattr(self, self.stream.kind)()
        return self.tally

    def of(self, life):
        return life.entries[self.stream.name]

    def sent(self, life):
        return len(self.of(self.writers[life - 1]))

    def tails(self, before, after):
        """Of each writer that ended between two messages, how many of its last did not come."""
        for life in range(before.life, after.life):
            taken = before.number if life == before.life else 0
            yield self.writers[life - 1], max(self.sent(life) - taken, 0)

    def between(self, before, after):
        head = after.number - 1 - (before.number if before.life == after.life else 0)
        return head + sum(tail for _, tail in self.tails(before, after))

    def require_order(self, before, after):
        is_later = (after.life, after.number) > (before.life, before.number)
        require(is_later, self.name, after, "came after", before)

    def ring(self):
        """Each message comes once and in order, over all lives of both ends. Only these do not:

        - The one that a reader had taken when it was killed.
        - What lay in the ring, a capacity at most, when the writer was killed and so was the other
          end of its channel, which is the reader or the sending bridge.
        - Up to a capacity, missing or repeated, where the reader and a bridge were killed together.
        """
        before, last_reader = START, self.readers[0]
        for reader in self.readers:
            for after in self.of(reader):
                killed = self.readers[last_reader.number - 1 : reader.number - 1]
                self.ring_step(before, after, killed)
                before, last_reader = after, reader
                self.tally["received"] += 1

    def ring_step(self, before, after, killed):
        missing = self.between(before, after)
        bridges = self.senders + self.receivers
        if any(reader.killed == bridge.killed for reader in killed for bridge in bridges):
            doubt = missing if after.life >= before.life else -self.between(after, before) - 2
            most = (CAPACITY + 1) * (len(killed) + abs(after.life - before.life))
            require(abs(doubt) <= most, self.name, after, "came after", before)
            self.tally["in doubt, with a bridge and the reader killed"] += abs(doubt)
            return
        self.require_order(before, after)
        for writer, tail in self.tails(before, after):
            if any(other.killed == writer.killed for other in self.senders or killed):
                missing -= min(tail, CAPACITY)
                self.tally["in a ring whose ends were both killed"] += min(tail, CAPACITY)
        require(missing <= len(killed), self.name, missing, "lost between", before, "and", after)
        self.tally["in the hands of a killed reader"] += missing

    def latest(self):
        """A reader never goes back, and `skipped()` is the number of values between two reads.

        Over a bridge it counts only those that crossed.
        """
        for reader in self.readers:
            for before, after in itertools.pairwise(self.of(reader)):
                self.require_order(before, after)
                missing = self.between(before, after)
                least, most = 0 if self.crosses else missing, missing + after.life - before.life
                require(least <= after.count <= most, self.name, "after", before, "came", after)
                self.tally["skipped and counted"] += after.count
                self.tally["skipped by a bridge"] += max(missing - after.count, 0)
            self.tally["received"] += len(self.of(reader))

    def topic(self):
        """A subscriber gets each publisher's messages in order, and `lost` counts every gap.

        The account begins with a publisher's first message if the subscriber was there before. On
        one host it is exact at each message, and a killed publisher's last message arrives. From
        another host a gap is counted on arrival, so earlier than it is read.
        """
        for reader in self.readers:
            newest, gaps, lost = {}, 0, 0
            for after in self.of(reader):
                before = newest.get(after.life, Entry("got", after.life, 0))
                self.require_order(before, after)
                gap, counted = self.between(before, after), after.count - lost
                is_due = before.number or self.is_older(reader, after.life)
                gaps += gap if is_due else 0
                if self.crosses:
                    is_right = after.count >= gaps
                else:
                    is_right = counted == gap if is_due else counted <= gap
                require(is_right, self.name, f"with {lost} lost, after", before, "came", after)
                newest[after.life], lost = after, after.count
            absent = sum(self.sent(life) + 1 for life in newest) - len(self.of(reader))
            require(lost <= absent, self.name, lost, "counted as lost, but", absent, "are absent")
            self.tally.update({"received": len(self.of(reader)), "lost and counted": gaps})
            self.topic_tails(reader, newest)

    def is_older(self, reader, life):
        return reader.born < self.writers[life - 1].born

    def topic_tails(self, reader, newest):
        for writer in self.writers:
            # The reader has had a whole round to catch up.
            if not reader.born < writer.killed < min(reader.killed, self.rounds) - 1:
                continue
            last = newest.get(writer.number)
            tail = max(self.sent(writer.number) - (last.number if last else 0), 0)
            if last:
                require(self.crosses or not tail, self.name, tail, "never came after", last)
                self.tally["on the network when their publisher was killed"] += tail
            else:
                require(writer.killed == writer.born, self.name, "missed all of", writer.number)
                self.tally["of a publisher that came and went unseen"] += tail

    def service(self):
        """No call runs twice. An answered one has run, and one that got `NoServer` has not."""
        runs = Counter((it.life, it.number) for server in self.readers for it in self.of(server))
        for call, count in runs.items():
            require(count == 1, self.name, "call", call, "ran", count, "times")
        for client in self.writers:
            for it in self.of(client):
                allowed = {"answered": [1], "unsent": [0], "unanswered": [0, 1]}[it.word]
                count = runs[it.life, it.number]
                require(count in allowed, self.name, it, "ran", count, "times")
                self.tally[it.word] += 1
