"""A loopback HTTPS server that plays a QRNG service."""

import http.server
import socket
import ssl
import subprocess
import threading


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def nginx_settings(folder, servers):
    """For an nginx that stays in the foreground, and writes only in `folder`."""
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};"
                      for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return (f"daemon off; pid {folder}/nginx.pid; error_log stderr; events {{}}\n"
            f"http {{ access_log off; {scratch}\n{servers}\n}}\n")


def make_certificate(folder, name, address="127.0.0.1"):
    """A self-signed certificate for the address and for qrng.example, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-addext",
                    f"subjectAltName=IP:{address},DNS:qrng.example", "-keyout", key, "-out",
                    certificate], check=True, capture_output=True)
    return certificate, key


class WebServer(http.server.ThreadingHTTPServer):
    """Answers with answer(request) -> (status, body[, headers]), and keeps the requests."""

    def __init__(self, folder, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.requests = []
        self.certificate, key = make_certificate(folder, "server")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        self.socket = self.tls.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def require_client(self, certificate):
        self.tls.verify_mode = ssl.CERT_REQUIRED
        self.tls.load_verify_locations(certificate)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """The daemon hangs up on some replies, as it should."""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        status, body, *headers = self.server.answer(self)
        self.send_response(status)
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
