"""Proofs, signatures and rounds. The daemon holds the keys, and does the checking too."""

from __future__ import annotations

from dataclasses import dataclass

from ._socket import call


@dataclass(frozen=True)
class Proof:
    public_key: bytes
    proof: bytes
    output: bytes


@dataclass(frozen=True)
class Signature:
    type: str
    public_key: bytes
    signature: bytes


@dataclass(frozen=True)
class Round:
    number: int
    time_ms: int
    public_key: bytes
    input: bytes
    proof: bytes
    output: bytes

    @property
    def randomness(self) -> bytes:
        return self.output[:32]


def as_bytes(data: bytes) -> bytes:
    """Refuses a str, which the daemon would take for hex."""
    return memoryview(data).tobytes()


def prove(key: str, message: bytes) -> Proof:
    """Proves up to 1 MiB with the daemon's VRF key of that name."""
    reply = call("Vrf.Prove", key=key, input=as_bytes(message))
    return Proof(*(bytes.fromhex(reply[name]) for name in ("public_key", "proof", "output")))


def verify(key_type: str, public_key: bytes, message: bytes, proof: bytes) -> bytes | None:
    """The output of a valid proof, or None. `key_type` is a VRF type, such as "ell2"."""
    reply = call("Vrf.Verify", type=key_type, public_key=as_bytes(public_key),
                 input=as_bytes(message), proof=as_bytes(proof))
    return bytes.fromhex(reply["output"]) if reply["valid"] is True else None


def sign(key: str, message: bytes) -> Signature:
    """Signs up to 1 MiB with the daemon's Ed25519 or ML-DSA key of that name."""
    reply = call("Keys.Sign", key=key, input=as_bytes(message))
    return Signature(reply["type"], bytes.fromhex(reply["public_key"]),
                     bytes.fromhex(reply["signature"]))


def verify_signature(key_type: str, public_key: bytes, message: bytes, signature: bytes) -> bool:
    """Whether the signature is valid. `key_type` is a signing type, such as "ed25519"."""
    return call("Keys.Verify", type=key_type, public_key=as_bytes(public_key),
                input=as_bytes(message), signature=as_bytes(signature))["valid"] is True


def get_round(number: int | None = None, timeout: float = 0) -> Round:
    """A round of the daemon's beacon, or the latest. Waits for up to `timeout` seconds for it."""
    reply = call("Beacon.GetRound", round=number, timeout_ms=round(timeout * 1000))
    parts = (bytes.fromhex(reply[name]) for name in ("public_key", "input", "proof", "output"))
    return Round(reply["round"], reply["time_ms"], *parts)
