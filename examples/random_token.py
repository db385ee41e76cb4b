"""Prints a 256-bit token. It speaks to qeepd's socket with the standard library alone."""

import json
import os
import socket
import sys


def socket_path() -> str:
    if named := os.environ.get("QEEP_SOCKET"):
        return named
    folder = os.environ.get("XDG_RUNTIME_DIR")
    if folder and os.path.exists(own := f"{folder}/qeep/qeep.sock"):
        return own
    return "/run/qeep/qeep.sock"


def random_bytes(size: int) -> bytes:
    call = {"method": "io.qeep.Entropy.GetRandom", "parameters": {"size": size}}
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.settimeout(30)
        daemon.connect(socket_path())
        daemon.sendall(json.dumps(call).encode() + b"\0")
        message = b""
        while not message.endswith(b"\0"):
            if not (more := daemon.recv(65536)):
                raise ConnectionError("qeepd closed the connection")
            message += more
    reply = json.loads(message[:-1])
    if "error" in reply:
        raise OSError(f"{reply['error']}: {reply.get('parameters')}")
    return bytes.fromhex(reply["parameters"]["bytes"])


if __name__ == "__main__":
    try:
        print(random_bytes(32).hex())
    except OSError as problem:
        sys.exit(f"{socket_path()}: {problem}")
