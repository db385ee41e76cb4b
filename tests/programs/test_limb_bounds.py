"""Has z3 prove that no field's arithmetic overflows, within the magnitudes of edwards/field.h."""

import platform
import re
import subprocess

import pytest
from harness import BUILD, ROOT
from word_machine import WORD, Machine

FIELDS = ["portable", "avx2", "ifma"]
P = 2**255 - 19
MAGNITUDE_ONE = 2**255 + 2**230


def output_of(*command, text=None):
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def verdicts(*case):
    claims = output_of(BUILD / "tests/bin/limb_bounds", *case)
    return set(output_of("z3", "-in", text=claims).split())


@pytest.mark.parametrize("operation", ["multiply", "square", "add", "subtract", "narrow", "pack"])
@pytest.mark.parametrize("field", FIELDS)
def test_limbs_keep_to_their_bounds(field, operation):
    assert verdicts(field, operation) == {"unsat"}


@pytest.mark.parametrize("field, scale", zip(FIELDS, ["4", "2", "8"]))
def test_larger_factors_would_overflow(field, scale):
    assert "sat" in verdicts(field, "multiply", scale)


@pytest.fixture(scope="module", name="mulx")
def compiled_mulx_field():
    """The instructions of each operation. The field is assembly, so those are what is proved."""
    if platform.machine() != "x86_64":
        pytest.skip("the MULX field is for x86-64")
    source = '#include "vrfd/edwards/field64.h"\nusing F = qeep::edwards::Field64;\n'
    formulas = {"add": "a + b", "subtract": "a - b", "multiply": "a * b", "square": "a.squared()"}
    for name, formula in formulas.items():
        source += f'extern "C" void {name}(F& out, const F& a, const F& b) {{ out = {formula}; }}\n'
    listing = output_of("g++", "-std=gnu++20", "-O2", "-mgeneral-regs-only", "-fcf-protection=none",
                        "-I", ROOT, "-S", "-o", "-", "-x", "c++", "-", text=source)
    bodies = {name: re.search(rf"^{name}:(.*?)\tret", listing, re.M | re.S)[1] for name in formulas}
    return {name: [line for line in map(str.strip, re.split("[;\n]", body)) if line[:1].isalpha()]
            for name, body in bodies.items()}


def number(words):
    return sum(word * WORD**i for i, word in enumerate(words))


def mulx_holds(instructions, operation, right_below=MAGNITUDE_ONE):
    """Whether the result is right modulo p for all inputs, and a product's has magnitude 1."""
    machine = Machine()
    a, b = ([machine.unknown(WORD - 1) for _ in range(4)] for _ in range(2))
    machine.places |= {"%rdi": ("out", 0), "%rsi": ("a", 0), "%rdx": ("b", 0)}
    for i in range(4):
        machine.places |= {("a", 8 * i): a[i], ("b", 8 * i): b[i]}
    is_sum = operation in ("add", "subtract")
    if is_sum:
        machine.solver.add(number(b) < right_below)
        expected = number(a) + number(b) if operation == "add" else number(a) - number(b)
    else:
        right = a if operation == "square" else b
        expected = number(number(machine.product(x, y) for y in right) for x in a)
    machine.run(instructions)
    result = number(machine.places["out", 8 * i] for i in range(4))
    return (machine.proves((result - expected) % P == 0)
            and (is_sum or machine.proves(result < MAGNITUDE_ONE)))


@pytest.mark.parametrize("operation", ["multiply", "square", "add", "subtract"])
def test_the_mulx_field_loses_no_carry(mulx, operation):
    assert mulx_holds(mulx[operation], operation)


@pytest.mark.parametrize("operation", ["add", "subtract"])
def test_a_larger_right_side_would_lose_one(mulx, operation):
    assert not mulx_holds(mulx[operation], operation, right_below=WORD**4)


def test_a_product_needs_its_last_carry(mulx):
    last = max(i for i, line in enumerate(mulx["multiply"]) if line.startswith("adc $0"))
    assert not mulx_holds(mulx["multiply"][:last] + mulx["multiply"][last + 1:], "multiply")
