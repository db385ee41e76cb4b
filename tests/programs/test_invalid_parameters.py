"""Every InvalidParameter says what is wrong, whatever the method and the fault."""

import json
import re

import pytest
from descriptions import parse_type
from harness import ROOT

INVALID = "org.varlink.service.InvalidParameter"
RIGHT = {"string": "00", "int": 1, "bool": False}


def declared_parameters():
    for path in sorted((ROOT / "protocol").glob("*.varlink")):
        text = re.sub("#.*", "", path.read_text())
        for name, fields in re.findall(r"method (\w+)(\([^)]*\))", text):
            yield f"{path.stem}.{name}", parse_type(re.findall(r"\[\]|[?():]|\w+", fields))


def value_of(kind):
    return RIGHT[kind] if kind in RIGHT else [] if kind[0] == "[]" else value_of(kind[1])


def faults(fields):
    """The parameters as JSON text, the parameter at fault, and words of the reason."""
    whole = {name: value_of(kind) for name, kind in fields.items()}
    yield json.dumps({**whole, "bogus": 1}), "bogus", "unknown parameter 'bogus'"
    yield json.dumps({**whole, "x" * 999: 1}), "x" * 999, "unknown parameter;"
    for name, kind in fields.items():
        yield json.dumps(whole)[:-1] + f', "{name}": null}}', name, "given twice"
        for wrong in {}, 0.5, 2**63, [None]:
            yield json.dumps({**whole, name: wrong}), name, "has the wrong type; it must be"
        if kind[0] != "?":
            yield json.dumps({**whole, name: None}), name, "is missing"
            yield json.dumps({key: whole[key] for key in whole if key != name}), name, "is missing"


def test_every_method_explains_every_fault_in_the_form_of_a_call(world):
    member = world.member(servers=[world.broker().url()])
    with member.connect() as client:
        for method, fields in declared_parameters():
            upgrade = json.dumps(method.endswith("OpenStream"))
            for parameters, name, words in faults(fields):
                client.socket.sendall(f'{{"method": "{method}", "upgrade": {upgrade}, '
                                      f'"parameters": {parameters}}}\0'.encode())
                reply = client.receive()
                assert (reply["error"], reply["parameters"]["parameter"]) == (INVALID, name), method
                assert words in reply["parameters"]["reason"], (method, parameters)


@pytest.mark.parametrize("method, parameters, name, words", [
    ("Entropy.GetRandom", {"size": -1}, "size", "must be from 0 to"),
    ("Entropy.GetRandom", {"size": 1, "timeout_ms": -1}, "timeout_ms", "must be from 0 to"),
    ("Keys.Create", {"name": "a/b"}, "name", "cannot name a key"),
    ("Keys.Create", {"name": "new", "type": "rsa"}, "type", "no key type"),
    ("Keys.Import", {"name": "new", "seed": "zz"}, "seed", "hex digits"),
    ("Vrf.Prove", {"key": "k", "input": "zz"}, "input", "not a hex digit"),
    ("Vrf.Prove", {"key": "k", "input": "0"}, "input", "two digits a byte"),
    ("Vrf.Prove", {"key": "k", "input": "", "nonce": "x"}, "nonce", "deterministic or pool"),
])
def test_a_bad_value_is_explained(daemon, method, parameters, name, words):
    daemon.call("io.qeep.Keys.Create", name="k")
    reply = daemon.call(f"io.qeep.{method}", **parameters)
    assert (reply["error"], reply["parameters"]["parameter"]) == (INVALID, name)
    assert words in reply["parameters"]["reason"]
