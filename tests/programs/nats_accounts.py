"""An operator, an account and users, as NATS's decentralised authentication has them."""

import base64
import binascii
import json
import os
import subprocess

ED25519_PKCS8 = bytes.fromhex("302e020100300506032b657004220420")  # RFC 8410, before the seed.


def nkey(data):
    checksum = binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(data + checksum).decode().rstrip("=")


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Key:
    """An Ed25519 key, whose text starts with the letter of its role: O, A or U."""

    def __init__(self, folder, role):
        seed, letter = os.urandom(32), ord(role) - ord("A")
        self.file = folder / f"{os.urandom(8).hex()}.der"
        self.file.write_bytes(ED25519_PKCS8 + seed)
        public = self.openssl("pkey", "-inform", "DER", "-pubout", "-outform", "DER", "-in")[-32:]
        self.public = nkey(bytes([letter << 3]) + public)
        self.seed = nkey(((ord("S") - ord("A")) << 11 | letter << 6).to_bytes(2, "big") + seed)

    def openssl(self, *args):
        return subprocess.check_output(["openssl", *args, self.file])

    def vouch(self, subject, **claims):
        """A JSON web token for that key."""
        body = {"iss": self.public, "sub": subject.public, "nats": {"version": 2, **claims}}
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"}, body]
        text = self.file.with_suffix(".txt")
        text.write_text(".".join(base64url(json.dumps(part).encode()) for part in parts))
        signature = self.openssl("pkeyutl", "-sign", "-rawin", "-in", text, "-keyform", "DER",
                                 "-inkey")
        return f"{text.read_text()}.{base64url(signature)}"


class Account:
    NO_LIMITS = dict.fromkeys(["subs", "data", "payload"], -1)

    def __init__(self, folder):
        self.folder, self.key = folder, Key(folder, "A")

    def broker_settings(self):
        operator, system = Key(self.folder, "O"), Key(self.folder, "A")
        limits = dict.fromkeys(["conn", "disk_storage", "streams", "consumer"], -1) | self.NO_LIMITS
        return f"""
            operator: "{operator.vouch(operator, type="operator")}"
            system_account: {system.public}
            resolver: MEMORY
            resolver_preload {{
              {system.public}: "{operator.vouch(system, type="account")}"
              {self.key.public}: "{operator.vouch(self.key, type="account", limits=limits)}"
            }}"""

    def credentials(self, publish, subscribe, newline="\n"):
        """The .creds file of a new user, who may use only those subjects."""
        user = Key(self.folder, "U")
        token = self.key.vouch(user, type="user", pub={"allow": publish}, sub={"allow": subscribe},
                               **self.NO_LIMITS)
        path = user.file.with_suffix(".creds")
        path.write_text("".join(f"-----BEGIN {title}-----\n{text}\n------END {title}------\n\n"
                                for title, text in [("NATS USER JWT", token),
                                                    ("USER NKEY SEED", user.seed)]),
                        newline=newline)
        path.chmod(0o600)
        return path
