"""Random bytes, proofs, signatures and beacon rounds from qeepd.

A call that fails raises `qeep.Error`, and never falls back on another generator. Any thread may
call any function, also after a fork. No connection is kept between calls.
"""

from ._bytes import Random, full_entropy, random_bytes
from ._calls import Proof, Round, Signature, get_round, prove, sign, verify, verify_signature
from ._socket import Error, NotEnoughEntropy, PermissionDenied

__all__ = ["Error", "NotEnoughEntropy", "PermissionDenied", "Proof", "Random", "Round",
           "Signature", "full_entropy", "get_round", "prove", "random_bytes", "sign", "verify",
           "verify_signature"]
