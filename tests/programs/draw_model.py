"""docs/draw-receipt.md, slowly and plainly, sharing no code with qeep."""

import csv
import io
import re

from beacon_model import G, Q, decode, enc, encode_to_curve, number, sha512, total


def u64(value):
    return value.to_bytes(8, "big")


def output_of(key, alpha, proof):
    """RFC 9381 section 5.3, for points of the prime-order subgroup."""
    y, gamma, c, s = decode(key), decode(proof[:32]), number(proof[32:48]), number(proof[48:])
    h = encode_to_curve(b"ECVRF_edwards25519_XMD:SHA-512_ELL2_NU_\4", key + alpha)
    points = [y, h, gamma, total([(s, G), (-c, y)]), total([(s, h), (-c, gamma)])]
    assert len(proof) == 80 and s < Q
    assert sha512(b"\4\2", *map(enc, points), b"\0")[:16] == proof[32:48]
    return sha512(b"\4\3", enc(total([(8, gamma)])), b"\0")


def table_rows(lines, headings):
    for first in range(100):
        for separator in ",;\t|\1":  # The last stands for none.
            reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True)
            header, *rows = [[cell.strip(" \t") for cell in row] for row in reader]
            header = [cell.encode().lower() for cell in header]
            if (len(header) > 1 or separator == "\1") and set(headings) <= set(header):
                return [[row[header.index(each)] for each in headings] for row in rows if any(row)]
    raise AssertionError("no header")


def read_list(data, column, weight_column):
    lines = list(io.StringIO(data.decode("utf-8-sig"), newline=None))
    if not column:
        return [(name, 1) for line in lines if (name := line.strip(" \t\n"))]
    rows = table_rows(lines, [each.encode().lower() for each in (column, weight_column) if each])
    return [(row[0], int(re.fullmatch(r"(\d+)([.,]00?)?", row[1])[1]) if weight_column else 1)
            for row in rows]


def picks(weights, seed, count):
    """Positions, from 1."""
    left = dict(enumerate(weights, 1))
    for k in range(count):
        r = int.from_bytes(sha512(b"qeep-draw-v1", seed, u64(k)), "big") % sum(left.values())
        for position, weight in left.items():
            if (r := r - weight) < 0:
                break
        del left[position]
        yield position


def tree(entrants, picked, first=1):
    """The hash, the weight, and the largest branches with no pick."""
    if len(entrants) == 1:
        (name, weight), below = entrants[0], []
        digest = sha512(b"qeep-draw-leaf", u64(weight), name.encode())[:32]
    else:
        half = len(entrants) // 2
        a, b = tree(entrants[:half], picked, first), tree(entrants[half:], picked, first + half)
        digest = sha512(b"qeep-draw-node", a[0], u64(a[1]), b[0], u64(b[1]))[:32]
        weight, below = a[1] + b[1], a[2] + b[2]
    if picked.isdisjoint(range(first, first + len(entrants))):
        below = [{"hash": digest.hex(), "weight": weight}]
    return digest, weight, below


def verify(receipt, data, info):
    """Builds the only receipt that these proofs allow, and compares."""
    beacon = {"name": info["metadata"]["beaconID"],
              **{name: info[name] for name in ("public_key", "genesis_ms", "period_ms")}}
    plan, key = receipt["plan"], bytes.fromhex(info["public_key"])
    items = [b"qeep-tvrf-v1", b"beacon", key, beacon["genesis_ms"].to_bytes(32, "little"),
             beacon["period_ms"].to_bytes(32, "little"), beacon["name"].encode()]
    chain = sha512(b"\1\6\0\0\0", *(b"\0" + len(x).to_bytes(4, "little") + x for x in items))[:32]
    assert chain.hex() == info["hash"]
    numbers = [plan[name] for name in ("round", "entrants", "total_weight", "winners", "reserves")]
    texts = [plan[name].encode() for name in ("title", "column", "weight_column")]
    planned = b"".join([b"qeep-beacon-v1-plan", chain, bytes.fromhex(plan["list_hash"]),
                        *map(u64, numbers), *(bytes([len(x)]) + x for x in texts)])
    output_of(key, planned, bytes.fromhex(receipt["attestation"]))
    alpha, proof = b"qeep-beacon-v1" + chain + u64(plan["round"]), receipt["round"]["proof"]
    output = output_of(key, alpha, bytes.fromhex(proof))
    seed = sha512(b"qeep-draw-seed-v1", planned, output)

    entrants = read_list(data, plan["column"], plan["weight_column"])
    made = list(picks([weight for _, weight in entrants], seed, plan["winners"] + plan["reserves"]))
    root, weight, branches = tree(entrants, set(made))
    assert len(plan) == 9 and len(dict(entrants)) == len(entrants) == plan["entrants"]
    assert (root.hex(), weight) == (plan["list_hash"], plan["total_weight"])
    assert receipt == {
        "format": "qeep-draw-receipt-v1", "beacon": beacon, "plan": plan,
        "plan_id": sha512(planned)[:32].hex(), "attestation": receipt["attestation"],
        "round": {"round": plan["round"], "public_key": key.hex(), "input": alpha.hex(),
                  "proof": proof, "output": output.hex(), "randomness": output[:32].hex(),
                  "time_ms": beacon["genesis_ms"] + (plan["round"] - 1) * beacon["period_ms"]},
        "seed": seed.hex(), "branches": branches,
        "picks": [{"position": at, "entrant": entrants[at - 1][0], "weight": entrants[at - 1][1]}
                  for at in made]}
