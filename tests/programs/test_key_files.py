"""Secrets on their way to and from files: their types, what they may replace, and their traces."""

import base64
import ctypes
import os
import re
import signal
import subprocess

import pytest
from harness import QEEP, SANITIZED, run_qeep
from test_key_use import NEW, der_of, modern, openssl  # noqa: F401
from vrf_samples import INPUT, PUBLIC_KEY, SEED, VRF_TYPES, import_key, printed, seed_file

ED25519 = bytes.fromhex("300506032b6570")


def element(tag, content):
    size = len(content)
    head = [size] if size < 128 else [0x81, size] if size < 256 else [0x82, *size.to_bytes(2)]
    return bytes([tag, *head]) + content


def pkcs8(version, *fields):
    text = base64.encodebytes(element(0x30, bytes([2, 1, version]) + b"".join(fields))).decode()
    return f"-----BEGIN PRIVATE KEY-----\n{text}-----END PRIVATE KEY-----\n"


def ed25519_pem(version, *more):
    return pkcs8(version, ED25519, element(4, element(4, bytes.fromhex(SEED))), *more)


def take(daemon, text, *args, name="k", **options):
    return daemon.qeep("key", "import", name, "-", "--json", *args, stdin=text, **options)


@pytest.mark.parametrize("kind", ["ed25519", *VRF_TYPES])
def test_our_pem_carries_its_type_and_openssl_reads_it(daemon, kind):
    made = printed(daemon.qeep("key", "create", "first", "--type", kind, "--json"))
    pem = daemon.qeep("key", "export", "first", "--secret", "--format", "pem").stdout
    public = subprocess.check_output(["openssl", "pkey", "-pubout"], input=pem, text=True)
    assert public == daemon.qeep("key", "export", "first", "--format", "pem").stdout
    for number, text in enumerate([pem, "\ufeff" + pem.replace("\n", "\r\n")]):
        done = take(daemon, text, name=f"k{number}")
        assert (printed(done)["type"], printed(done)["public_key"]) == (kind, made["public_key"])
        assert not done.stderr


def test_a_pem_that_names_its_type_serves_no_other(daemon):
    pem = "qeep key type: ed25519\n" + ed25519_pem(0)
    use = ["--key-file", "-", "--input", "a"]
    assert printed(run_qeep("sign", *use, "--json", stdin=pem))["public_key"] == PUBLIC_KEY
    assert "not a VRF" in run_qeep("vrf", "prove", *use, stdin=pem, expect=2).stderr
    assert "is of type ed25519" in take(daemon, pem, "--type", "ell2", expect=2).stderr
    for named, cause in ("p256-tai", "holds a key for Ed25519"), ("rsa", "no key type"):
        assert cause in take(daemon, pem.replace("ed25519", named), expect=2).stderr


@pytest.mark.parametrize("text", [SEED, ed25519_pem(0)], ids=["hex", "pem"])
def test_a_guess_is_announced_and_can_be_undone(daemon, text):
    assert "ell2 is a guess" in take(daemon, text).stderr
    daemon.kill()
    daemon.start()
    right = ["--type", "ed25519"]
    assert "qeep key delete k` first" in take(daemon, text, *right, name="b", expect=2).stderr
    daemon.qeep("key", "delete", "k")
    assert not take(daemon, text, *right).stderr
    daemon.qeep("key", "delete", "k")
    refused = take(daemon, text, expect=2).stderr
    assert "served as type ed25519" in refused and "give --type" in refused


@pytest.mark.parametrize("kind, method, parameters", [
    ("ell2", "Prove", {"input": INPUT}),
    ("cardano", "Schedule", {"nonce": "neutral", "stake": "1", "first_slot": 0, "slots": 1})])
def test_the_first_use_binds_a_guess_or_is_refused(daemon, kind, method, parameters):
    import_key(daemon, "k", type=kind, guessed=True)
    marks = daemon.state / "keys" / "seeds"
    marks.rmdir()
    refused = daemon.call("io.qeep.Vrf." + method, key="k", **parameters)
    assert refused["error"] == "io.qeep.Keys.KeyUnavailable"
    marks.mkdir()
    assert "error" not in daemon.call("io.qeep.Vrf." + method, key="k", **parameters)
    daemon.kill()
    daemon.start().qeep("key", "delete", "k")
    assert f"served as type {kind}" in take(daemon, SEED, "--type", "ed25519", expect=2).stderr


@pytest.mark.parametrize("env", [{}, NEW], ids=["system", "3.5"])
def test_pkcs8_version_2_is_read_and_its_public_half_checked(env):
    def sign(*fields, **options):
        return run_qeep("sign", "--key-file", "-", "--type", "ed25519", "--input", "a", "--json",
                        stdin=ed25519_pem(1, *fields), env=env, **options)

    bits = bytes.fromhex("00" + PUBLIC_KEY)
    # The attribute of the example in RFC 8410 section 10.3.
    attributes = element(0xa0, bytes.fromhex("301d060a2a864886f70d01090914310f0c0d")
                         + b"Curdle Chairs")
    for fields in ([element(0x81, bits)], [attributes, element(0x81, bits)], [],
                   [element(0xa1, element(3, bits))]):
        assert printed(sign(*fields))["public_key"] == PUBLIC_KEY
    for wrong in bits[:-1] + b"\1", bits[:-1], b"\0", b"":
        assert "does not match its seed" in sign(element(0x81, wrong), expect=2).stderr


@pytest.mark.parametrize("algorithm, size", [
    (["EC", "-pkeyopt", "ec_paramgen_curve:P-256"], 65), (["ml-dsa-44"], 1312)])
def test_version_2_of_other_algorithms(modern, openssl, algorithm, size):  # noqa: F811
    ours, stranger = (openssl("genpkey", "-algorithm", *algorithm) for _ in range(2))
    fields = der_of(ours).split(b"\2\1\0", 1)[1]

    def with_public_half_of(pem):
        public = der_of(openssl("pkey", "-pubout", stdin=pem))[-size:]
        return pkcs8(1, fields, element(0x81, b"\0" + public))

    assert "does not match" in take(modern, with_public_half_of(stranger), expect=2).stderr
    assert (printed(take(modern, with_public_half_of(ours)))["public_key"]
            == printed(take(modern, ours, name="plain"))["public_key"])


@pytest.mark.parametrize("form", [["--format", "hex"], ["--format", "pem"], ["--json"],
                                  ["--format", "cardano"]], ids=lambda form: form[-1])
def test_nothing_replaces_another_keys_secret_without_force(daemon, folder, form):
    file = folder / "secret"
    daemon.qeep("key", "create", "first", "--type", "cardano")
    daemon.qeep("key", "create", "second", "--type", "ed25519")
    (folder / "link").symlink_to(file)
    for command in (["key", "export", "second", "--secret"], ["key", "export", "second"],
                    ["key", "export", "first"], ["sign", "--key", "second", "--input", "a"]):
        daemon.qeep("key", "export", "first", "--secret", *form, "-o", file, "--force")
        secret = file.read_bytes()
        for path in file, folder / "link":
            assert "--force" in daemon.qeep(*command, "-o", path, expect=2).stderr
        assert file.read_bytes() == secret
        daemon.qeep(*command, "-o", file, "--force")
        assert file.read_bytes() != secret


def test_an_export_that_loses_no_secret_needs_no_force(daemon, folder):
    file = folder / "exported"
    file.touch(0o600)
    import_key(daemon, "k")
    daemon.qeep("key", "create", "other")
    for args in (["other"], ["k"], ["k", "--secret", "--format", "pem"], ["k", "--secret"],
                 ["k", "--secret"]):
        daemon.qeep("key", "export", *args, "-o", file)
    assert file.read_text() == SEED + "\n"


def test_a_shared_secret_replaces_no_other(modern, folder):  # noqa: F811
    key = printed(modern.qeep("key", "create", "k", "--type", "ml-kem-512", "--json"))
    ciphertext, sent, received = folder / "ciphertext", folder / "sent", folder / "received"
    send = ["encapsulate", "--public-key", key["public_key"]]
    both = [*send, "-o", ciphertext, "--secret-file", sent]
    receive = ["decapsulate", "--key", "k", "--ciphertext-file", ciphertext, "-o", received]
    for command in both, receive, receive:
        modern.qeep(*command)
    before = ciphertext.read_bytes(), sent.read_bytes()
    for command in both, [*send, "-o", sent]:
        assert "--force" in modern.qeep(*command, expect=2).stderr
    assert (ciphertext.read_bytes(), sent.read_bytes()) == before
    modern.qeep(*both, "--force")
    assert "--force" in modern.qeep(*receive, expect=2).stderr
    modern.qeep(*receive, "--force")
    assert received.read_bytes() == sent.read_bytes() != before[1]


def memory_at_exit(*args):
    """The writable memory of a `qeep` that is ending, less the stack, where registers are saved."""
    trace_me, resume, set_options, trace_exit, exit_event = 0, 7, 0x4200, 0x40, 6
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    with subprocess.Popen([QEEP, *args], stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: ptrace(trace_me, 0, 0, 0)) as process:
        os.waitpid(process.pid, 0)
        ptrace(set_options, process.pid, 0, trace_exit)
        ptrace(resume, process.pid, 0, 0)
        assert os.waitpid(process.pid, 0)[1] >> 8 == exit_event << 8 | signal.SIGTRAP
        found = b""
        with open(f"/proc/{process.pid}/maps") as maps, \
                open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
            for ends in re.findall(r"^(\w+)-(\w+) rw(?!.*stack)", maps.read(), re.MULTILINE):
                start, end = (int(each, 16) for each in ends)
                found += os.pread(memory.fileno(), end - start, start)
        ptrace(resume, process.pid, 0, 0)
    assert process.returncode == 0
    return found


@pytest.mark.skipif(SANITIZED, reason="sanitizers have their own allocator")
def test_the_command_leaves_no_seed_or_passphrase_in_its_memory(daemon, folder):
    passphrase = "a passphrase that is found nowhere else"
    (folder / "word").write_text(passphrase)
    (folder / "pem").write_text(ed25519_pem(0))
    secrets = SEED.encode(), bytes.fromhex(SEED), passphrase.encode()
    backup = [folder / "backup", "--passphrase-file", folder / "word"]
    for args in (["import", "k", seed_file(folder)], ["import", "pem", folder / "pem"],
                 ["export", "k", "--secret", "--format", "pem"], ["export", "k", "--secret"],
                 ["export", "k", "--secret", "--json"], ["backup", "-o", *backup],
                 ["restore", *backup]):
        memory = memory_at_exit("--socket", daemon.socket, "key", *args)
        assert len(memory) > 100_000
        # The allocator writes over the start of a block that is freed.
        assert [secret for secret in secrets if secret[16:] in memory] == [], args
