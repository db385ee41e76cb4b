"""Known answers and small helpers for the tests of keys, proofs and schedules."""

import json

# RFC 9381 appendix B.3, example 20.
SEED = "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb"
PUBLIC_KEY = "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"
INPUT = "72"
PROOF = ("47b327393ff2dd81336f8a2ef10339112401253b3c714eeda879f12c509072ef055b48372bb82efb"
         "dce8e10c8cb9a2f9d60e93908f93df1623ad78a86a028d6bc064dbfc75a6a57379ef855dc6733801")
OUTPUT = ("38561d6b77b71d30eb97a062168ae12b667ce5c28caccdf76bc88e093e463598"
          "7cd96814ce55b4689b3dd2947f80e59aac7b7675f8083865b46c89b2ce9cc735")
EXAMPLE = {"public_key": PUBLIC_KEY, "input": INPUT, "proof": PROOF, "output": OUTPUT}

VRF_TYPES = ["ell2", "tai", "p256-tai", "p256-sswu", "cardano", "algorand"]


def printed(done):
    return json.loads(done.stdout)


def printed_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def json_lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def seed_file(folder, seed=SEED):
    path = folder / "seed.hex"
    path.write_text(seed + "\n")
    return path


def import_key(daemon, name, seed=SEED, **more):
    return daemon.call("io.qeep.Keys.Import", name=name, seed=seed, **more)["parameters"]


def vectors(data, name):
    return json.loads((data / "vrf" / name).read_text())
