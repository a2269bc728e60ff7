"""A TCP relay on loopback that can delay, stall and cut what passes through it."""

import contextlib
import queue
import socket
import threading
import time


def _in_background(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()


class Relay:
    def __init__(self, target_port, round_trip=0.0):
        self.round_trip = round_trip
        self.bytes = self.refused = 0
        self.refusing = False
        self._target = ("127.0.0.1", target_port)
        self._requests, self._replies = threading.Event(), threading.Event()
        self._ends = []
        self._closed = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.resume()
        _in_background(self._accept)

    def stall(self, *, requests=True, replies=True):
        """Holds back what goes to the host, what comes from it, or both. Connections stay open."""
        for gate, shut in ((self._requests, requests), (self._replies, replies)):
            gate.clear() if shut else gate.set()

    def resume(self):
        self.refusing = False
        self.stall(requests=False, replies=False)

    def cut(self, *, refuse=False):
        """Breaks every connection, and loses what was held back. With `refuse`, new ones fail until `resume`."""
        self.refusing = True
        ends, self._ends = self._ends, []
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
        self.resume()
        self.refusing = refuse

    def _accept(self):
        while not self._closed:
            client, _ = self._listener.accept()
            if self.refusing:
                self.refused += 1
                client.close()
                continue
            server = socket.create_connection(self._target)
            for source, sink, gate in ((client, server, self._requests), (server, client, self._replies)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                line = queue.SimpleQueue()
                _in_background(self._take, source, line)
                _in_background(self._give, line, sink, gate)
            self._ends += [client, server]  # last, since a cut closes them
        self._listener.close()

    def _take(self, source, line):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.bytes += len(data)
                line.put((time.monotonic() + self.round_trip / 2, data))
        line.put((0, b""))

    def _give(self, line, sink, gate):
        with contextlib.suppress(OSError):
            while True:
                due, data = line.get()
                time.sleep(max(0, due - time.monotonic()))
                gate.wait()
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut(refuse=True)
        self._closed = True
        with contextlib.suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port)).close()
