"""What can go wrong. All of these are also found directly under `roplat`."""


class Error(Exception):
    """The base of Roplat's exceptions."""


class Timeout(Error, TimeoutError):
    """The other side is there, but did not act in time."""


class NotReady(Error, TimeoutError):
    """The time is up, and nobody is at the other end."""


class Full(Error, TimeoutError):
    """The ring has no room for a loan."""


class PeerGone(Error):
    """The other side has closed the channel, or died."""


class SchemaMismatch(Error):
    """The two sides disagree on the message or on the kind of channel."""


class InUse(Error):
    """Another process has this end's place, or another thread or task is using the end."""


class Closed(Error, ValueError):
    """The end, handle or context was closed, or the view released."""


class Forked(Error):
    """The end belongs to the parent of this process."""


class Removed(Error):
    """The channel's file was deleted, so no new peer can find this end."""


class InvalidArgument(Error, ValueError):
    """A name, an option or a payload's size is out of bounds."""


class NoSpace(Error, OSError):
    """The runtime directory's file system is too small."""


class PermissionDenied(Error, PermissionError):
    """The runtime directory or a file in it cannot be trusted."""


class Corrupt(Error):
    """A channel's file is damaged, or has another format."""


class NoServer(Error, TimeoutError):
    """Nobody offered the service in time, so the call has not run."""


class ServerGone(Error):
    """The server closed, died or was cut off during the call, which may have run."""


class HandlerFailed(Error):
    """The handler raised an exception, or the request or the reply did not parse."""


class NetworkError(Error):
    """Link cannot listen or dial as its options say."""
