"""The Python module, as pip installs it."""

import collections
import importlib
import os
import shutil
import subprocess
import sys
import time

import pytest
from harness import ROOT, as_user
from library_user import LIFETIME, LibraryUser


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    shutil.copytree(ROOT / "client/python", folder / "checkout")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation",
                    "--target", folder / "site", folder / "checkout"], check=True,
                   capture_output=True)
    assert (folder / "site/qeep/py.typed").exists()
    sys.path.insert(0, str(folder / "site"))
    return importlib.import_module("qeep")


@pytest.fixture
def qeep(installed, daemon, monkeypatch):
    monkeypatch.setenv("QEEP_SOCKET", str(daemon.socket))
    return installed


def test_bytes_of_both_grades(qeep, daemon):
    assert [len(qeep.random_bytes(size)) for size in (0, 1, 200_000)] == [0, 1, 200_000]
    assert [len(qeep.full_entropy(size)) for size in (0, 1, 65536)] == [0, 1, 65536]
    assert daemon.status()["pool"]["full_entropy_bytes"] == 65537
    for draw, size in (qeep.random_bytes, -1), (qeep.full_entropy, 65537):
        pytest.raises(ValueError, draw, size)
    daemon.drain()
    pytest.raises(qeep.NotEnoughEntropy, qeep.full_entropy, 1000, timeout=0)
    daemon.stop()
    time.sleep(LIFETIME)
    with pytest.raises(qeep.Error, match="cannot reach qeepd"):
        qeep.Random().random()


def test_a_daemon_cannot_choose_the_bytes(qeep, monkeypatch):
    monkeypatch.setattr(qeep._bytes, "call", lambda _, size, **__: {"bytes": "41" * size})
    time.sleep(LIFETIME)
    assert len({draw(16) for draw in (qeep.random_bytes, qeep.full_entropy) * 2}) == 4


def test_random_is_a_random_random(qeep):
    dice = qeep.Random()
    counts = collections.Counter(dice.randint(1, 6) for _ in range(12_000))
    assert sorted(counts) == [1, 2, 3, 4, 5, 6] and 1700 < min(counts.values())
    assert 0.45 < sum(dice.random() for _ in range(4000)) / 4000 < 0.55
    assert {dice.getrandbits(bits) >> bits for bits in range(70)} == {0}
    assert sorted(dice.sample(range(9), 9)) == list(range(9))


def test_a_child_has_its_own_bytes_and_rights(root, qeep):
    qeep.random_bytes(1)
    assert as_user(lambda: qeep.random_bytes(16), os.getuid()) != qeep.random_bytes(16)
    assert as_user(lambda: bool(pytest.raises(qeep.PermissionDenied, qeep.full_entropy, 1)), 65534)


def test_proofs_and_signatures(qeep, daemon):
    daemon.qeep("key", "create", "draw")
    daemon.qeep("key", "create", "signer", "--type", "ed25519")
    made = qeep.prove("draw", b"a")
    assert qeep.verify("ell2", made.public_key, bytearray(b"a"), made.proof) == made.output
    assert qeep.verify("ell2", made.public_key, b"b", made.proof) is None
    signed = qeep.sign("signer", b"a")
    assert qeep.verify_signature(signed.type, signed.public_key, b"a", signed.signature) is True
    assert qeep.verify_signature(signed.type, signed.public_key, b"", signed.signature) is False
    pytest.raises(TypeError, qeep.sign, "signer", "61")
    assert pytest.raises(qeep.Error, qeep.sign, "none", b"").value.name == "io.qeep.Keys.NoSuchKey"
    with LibraryUser(QEEP_SOCKET=daemon.socket) as user:
        assert user.call("sign", "signer", "61").value == (
            f"ed25519 {signed.signature.hex()} true false")
        assert [user.call("sign", key, "61").code for key in ("none", "draw")] == [5, 1]
