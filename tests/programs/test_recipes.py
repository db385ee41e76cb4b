"""The ways in which docs/programs.md gives nginx and a container the pool."""

import os
import re
import shlex
import subprocess
import time

import pytest
from gateway import Caller, free_port
from harness import QEEP, ROOT, SANITIZED, eventually
from library_user import LIFETIME, served
from provider import provider_settings
from web_server import is_listening, make_certificate, nginx_settings

PAGE = (ROOT / "docs/programs.md").read_text()


@pytest.mark.skipif(SANITIZED, reason="nginx's workers drop the sanitizer's runtime")
def test_nginx_shakes_hands_with_the_pools_bytes(daemon, folder):
    certificate, key = make_certificate(folder, "site")
    port = free_port()
    server = (f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {certificate};"
              f"ssl_certificate_key {key}; return 204; }}")
    (folder / "nginx.conf").write_text(re.search(r"```nginx\n(.*?)```", PAGE, re.S)[1]
                                       + nginx_settings(folder, server))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"],
                          env={**os.environ, **provider_settings(folder, daemon.socket)}) as nginx:
        try:
            eventually(lambda: is_listening(port))
            before = served(daemon)
            assert Caller(port, certificate).ask("/").status == 204 and served(daemon) > before
            daemon.stop()
            time.sleep(LIFETIME)
            pytest.raises(OSError, Caller, port, certificate)
            assert daemon.start() and Caller(port, certificate).ask("/").status == 204
        finally:
            nginx.terminate()


def test_a_container_with_the_folder_outlasts_a_restart(root, daemon):
    """bubblewrap stands in for the container's runtime, with the page's mount and variable."""
    words = shlex.split(re.search(r"podman run .*", PAGE)[0])
    _, inside, access = words[words.index("-v") + 1].split(":")
    variable = words[words.index("-e") + 1].split("=")
    script = f"while read -r _; do {QEEP} random 8 --hex || echo failed; done"
    with subprocess.Popen(
            ["bwrap", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--tmpfs", "/run",
             "--proc", "/proc", f"--{access}-bind", daemon.folder, inside, "--setenv", *variable,
             "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as box:
        for _ in range(2):
            print(file=box.stdin, flush=True)
            assert re.fullmatch("[0-9a-f]{16}\n", box.stdout.readline())
            daemon.stop()
            daemon.start()
