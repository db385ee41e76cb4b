"""Bytes are made in the process, from the daemon's and the kernel's. So they are unpredictable if
either is, and a forked child repeats nothing."""

from __future__ import annotations

import hashlib
import operator
import os
import random
import time

from ._socket import Error, call

LARGEST_CALL = 65536
LEASE = 0.08  # Seconds for which a seed is used: calls fail within 100 ms of the daemon's stop.

_lease = (-LEASE, b"")  # Its start, and the seed.


def fetch(size: int, **options: object) -> bytes:
    drawn = bytes.fromhex(call("Entropy.GetRandom", size=size, **options).get("bytes", ""))
    if len(drawn) != size:
        raise Error("the reply does not match the request; is this qeepd's socket?")
    return drawn


def checked_size(size: int) -> int:
    if operator.index(size) < 0:
        raise ValueError(f"cannot draw {size} bytes; the size must be 0 or more")
    return size


def random_bytes(size: int) -> bytes:
    """Mixed bytes, which never wait for a source."""
    global _lease
    checked_size(size)
    start, seed = _lease
    now = time.clock_gettime(time.CLOCK_BOOTTIME)
    if not seed or now - start >= LEASE:
        seed = fetch(32)
        _lease = now, seed
    return hashlib.shake_256(os.urandom(32) + seed).digest(size)


def full_entropy(size: int, timeout: float = 10) -> bytes:
    """Up to 65,536 bytes, each bit backed by a source. Waits for up to `timeout` seconds."""
    if checked_size(size) > LARGEST_CALL:
        raise ValueError(f"one call draws at most {LARGEST_CALL} full-entropy bytes, not {size}")
    drawn = fetch(size, full_entropy=True, timeout_ms=round(timeout * 1000))
    # XOR with independent bytes loses no entropy. The leading bytes, 1 and 2, give both numbers and
    # their XOR a fixed length.
    mixed = int.from_bytes(b"\1" + drawn, "big") ^ int.from_bytes(b"\2" + os.urandom(size), "big")
    return mixed.to_bytes(size + 1, "big")[1:]


class Random(random.SystemRandom):
    """A `random.Random` on mixed bytes. Like SystemRandom it has no seed and no state to save."""

    def randbytes(self, n: int) -> bytes:
        return random_bytes(n)

    def getrandbits(self, k: int) -> int:
        if k < 0:
            raise ValueError(f"cannot draw {k} bits; the number must be 0 or more")
        return int.from_bytes(random_bytes((k + 7) // 8), "big") >> (-k % 8)

    def random(self) -> float:
        return self.getrandbits(53) / (1 << 53)
