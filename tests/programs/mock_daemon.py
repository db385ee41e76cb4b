"""Something on a socket that speaks qeepd's byte stream, and serves only A's."""

import socketserver
import struct
import threading


class MockDaemon(socketserver.ThreadingUnixStreamServer):
    """Answers with `status` while `awake` is set, and keeps each request's size and flags."""

    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), Handler)
        path.chmod(0o666)
        self.status = 0
        self.requests = []
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.read(1) not in (b"\0", b""):
            pass
        self.wfile.write(b"{}\0")
        while header := self.rfile.read(8):
            size, flags = struct.unpack("<II", header)
            self.server.requests.append((size, flags))
            self.server.awake.wait()
            status = self.server.status
            body = b"" if status else b"A" * size
            self.wfile.write(struct.pack("<II", len(body), status) + body)
