"""Carries many connections over one stream of bytes. The same class works at both ends.

This file is also run by itself, beside a container that has no network, so it imports only the standard library. There
it listens on the container's loopback, and its input and output lead to the proxy.
"""

import itertools
import os
import queue
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

PORT = 61983  # above the range from which Linux picks ports
# END says that no more will be sent, and GONE that no more will be read.
READY, OPEN, DATA, WRITTEN, END, GONE = range(6)
_HEADER = struct.Struct(">BLL")  # kind, connection, length
_CHUNK_BYTES = 2**17
# A client that stops reading must hold up neither the others nor much memory: `curl | sh` may run another curl.
_CHUNKS_UNDER_WAY = 16
_MOST_CONNECTIONS = 512


class _Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.unwritten: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.room = threading.Semaphore(_CHUNKS_UNDER_WAY)
        self.is_cut = False

    def cut(self) -> None:
        self.is_cut = True
        self.unwritten.put(b"")
        self.room.release()
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


class Multiplexer:
    """`send` writes to the stream. `connect` gives the socket for a connection that the other end has opened."""

    def __init__(self, send: Callable[[bytes], None], connect: Callable[[], socket.socket] | None = None) -> None:
        self._send, self._connect = send, connect
        self._channels: dict[int, _Channel] = {}
        self._unread = bytearray()
        self._sending = threading.Lock()
        self.is_ready = threading.Event()

    def open(self, number: int, connection: socket.socket) -> None:
        if len(self._channels) >= _MOST_CONNECTIONS:
            connection.close()
            return
        channel = self._channels[number] = _Channel(connection)
        if self._connect is None:
            self.tell(OPEN, number)
        threading.Thread(target=self._carry, args=(number, channel), daemon=True).start()

    def tell(self, kind: int, number: int, data: bytes = b"") -> None:
        with self._sending:
            self._send(_HEADER.pack(kind, number, len(data)) + data)

    def receive(self, data: bytes) -> None:
        """What came from the stream. It never waits for a connection."""
        self._unread += data
        while len(self._unread) >= _HEADER.size:
            kind, number, length = _HEADER.unpack_from(self._unread)
            end = _HEADER.size + length
            if len(self._unread) < end:
                return
            self._handle(kind, number, bytes(self._unread[_HEADER.size : end]))
            del self._unread[:end]

    def close(self) -> None:
        for channel in list(self._channels.values()):
            channel.cut()

    def _handle(self, kind: int, number: int, data: bytes) -> None:
        channel = self._channels.get(number)
        if kind == READY:
            self.is_ready.set()
        elif kind == OPEN and self._connect:
            self.open(number, self._connect())
        elif kind == WRITTEN and channel:
            channel.room.release()
        elif kind == GONE and channel:
            channel.cut()
        elif channel:
            channel.unwritten.put(data)  # empty for END

    def _carry(self, number: int, channel: _Channel) -> None:
        writer = threading.Thread(target=self._write, args=(number, channel), daemon=True)
        writer.start()
        with suppress(OSError):
            while data := channel.connection.recv(_CHUNK_BYTES):
                channel.room.acquire()
                if channel.is_cut:
                    break
                self.tell(DATA, number, data)
        self.tell(END, number)
        writer.join()
        del self._channels[number]
        channel.connection.close()

    def _write(self, number: int, channel: _Channel) -> None:
        try:
            while data := channel.unwritten.get():
                channel.connection.sendall(data)
                self.tell(WRITTEN, number)
            channel.connection.shutdown(socket.SHUT_WR)
        except OSError:
            self.tell(GONE, number)


def _listen() -> None:
    def send(data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def accept() -> None:
        for number in itertools.count():
            connection, _ = listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            multiplexer.open(number, connection)

    listener = socket.create_server(("127.0.0.1", PORT), backlog=_MOST_CONNECTIONS)
    multiplexer = Multiplexer(send)
    multiplexer.tell(READY, 0)
    threading.Thread(target=accept, daemon=True).start()
    while data := os.read(0, 2**20):
        multiplexer.receive(data)


if __name__ == "__main__":
    _listen()
