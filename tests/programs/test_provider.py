"""The stock openssl program, with the configuration that docs/openssl.md gives."""

import os
import subprocess
import time
from contextlib import contextmanager

import pytest
from harness import SANITIZED, Daemon
from library_user import LIFETIME, LibraryUser, served
from provider import SAMPLE, openssl, provider_settings

CURVE = ["-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"]


@pytest.fixture
def settings(idle_daemon, folder):
    return provider_settings(folder, idle_daemon.socket)


@contextmanager
def tls_server(env, folder):
    """Yields the arguments for a client of a server on loopback that takes one connection."""
    pem = folder / "server.pem"
    assert openssl({}, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost",
                   "-keyout", pem, "-out", pem).returncode == 0
    with subprocess.Popen(["openssl", "s_server", "-accept", "127.0.0.1:0", "-cert", pem, "-www",
                           "-naccept", "1"], env={**os.environ, **env}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = next(line for line in server.stdout if line.startswith("ACCEPT")).split()[1]
            yield "s_client", "-connect", address, "-CAfile", pem, "-verify_return_error"
        finally:
            server.kill()


def test_openssl_lists_the_generator(daemon, settings):
    listed = openssl(settings, "list", "-providers", "-random-instances").stdout
    assert "name: qeep" in listed
    assert listed.count("QEEP @ qeep") == 3


def test_the_module_loads_no_cxx_library(settings, folder):
    linked = subprocess.check_output(["ldd", folder / "qeep.so"], text=True)
    assert "libcrypto" in linked
    assert ("libstdc++" in linked) == SANITIZED  # The sanitizers need the shared one.


@pytest.mark.parametrize("words, least", [
    (["rand", "-hex", "32"], 32),
    (["rand", "-hex", "3000000"], 4096),
    (["genpkey", "-algorithm", "ed25519"], 32),
    (["genpkey", *CURVE], 32),
    (["genpkey", "-algorithm", "RSA"], 256),
])
def test_commands_draw_from_the_pool_or_fail(daemon, settings, words, least):
    first, second = openssl(settings, *words), openssl(settings, *words)
    assert first.returncode == second.returncode == 0, first.stderr
    assert first.stdout != second.stdout
    assert served(daemon) >= 2 * least
    daemon.stop()
    refused = openssl(settings, *words)
    assert refused.returncode != 0 and refused.stdout == ""
    assert f"{daemon.socket}: cannot reach qeepd" in refused.stderr


@pytest.mark.parametrize("side", ["client", "server"])
def test_a_tls_handshake_draws_from_the_pool_or_fails(daemon, settings, folder, side):
    client_env, server_env = (settings, {}) if side == "client" else ({}, settings)
    with tls_server(server_env, folder) as client:
        shaken = openssl(client_env, *client)
    assert shaken.returncode == 0 and "New, TLSv1.3" in shaken.stdout, shaken.stderr
    assert served(daemon) >= 64
    with tls_server(server_env, folder) as client:
        daemon.stop()
        time.sleep(LIFETIME)
        refused = openssl(client_env, *client)
    assert refused.returncode != 0 and "New, TLSv1.3" not in refused.stdout


@pytest.mark.parametrize("diagnostics", "01")
def test_a_missing_module_fails_closed(daemon, settings, folder, diagnostics):
    (folder / "qeep.so").unlink()
    (folder / "openssl.cnf").write_text(
        SAMPLE.replace("config_diagnostics = 1", f"config_diagnostics = {diagnostics}"))
    refused = openssl(settings, "rand", "-hex", "8")
    assert refused.returncode != 0 and refused.stdout == ""


def test_it_can_seed_openssls_own_generator(daemon, settings, folder):
    (folder / "openssl.cnf").write_text(SAMPLE.replace("random = QEEP", "seed = QEEP"))
    assert openssl(settings, "rand", "-hex", "100000").returncode == 0
    assert 32 <= served(daemon) < 100_000


def test_forked_children_and_threads_never_share_bytes(daemon, settings, folder):
    with LibraryUser(**settings) as user:
        user.do("openssl")
        user.check_family(folder, "fork")
    assert served(daemon) >= 7 * 301 * 16


def test_the_programs_own_fork_handlers_may_draw(daemon, settings):
    with LibraryUser(**settings) as user:
        user.do("openssl")
        assert user.do("fork-handlers") == "done"


def test_prediction_resistance_takes_full_entropy(daemon, settings):
    with LibraryUser(**settings) as user:
        assert user.do("resistant") == "1"
        assert served(daemon, "full_entropy") == 48
        daemon.drain()
        assert user.do("resistant") == "0"


def test_the_daemon_never_loads_its_own_provider(settings, capture, folder):
    daemon = Daemon(folder).configure([capture]).start(env=settings)
    try:
        daemon.qeep("key", "create", "k", "--type", "p256-tai")
        assert openssl(settings, "rand", "-hex", "8").returncode == 0
    finally:
        daemon.stop()
