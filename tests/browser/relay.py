"""A relay on loopback between the browser and a test's server, whose connections the test can break."""

import math
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, address):
        self._port = urlsplit(address).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{self._port}", f":{self._listener.getsockname()[1]}")
        self._sockets, self._is_cut, self._bytes_left = [], False, math.inf

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _close(self._listener)

    def cut(self):
        self._is_cut = True
        for end in self._sockets:
            _close(end)

    def cut_after(self, bytes_sent):
        self._bytes_left = bytes_sent

    def mend(self):
        self._is_cut, self._bytes_left = False, math.inf

    def _accept(self):
        with suppress(OSError):
            while True:
                browser, _ = self._listener.accept()
                if self._is_cut:
                    _close(browser)
                    continue
                server = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [browser, server]
                for ends in ((browser, server, True), (server, browser, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, is_counted):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if is_counted:
                    self._bytes_left -= len(data)
                    if self._bytes_left < 0:
                        self.cut()
                target.sendall(data)
        _close(target)


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
