"""Runs straight-line x86-64 code on z3's integers. It knows only what the MULX field uses."""

import re

import z3

WORD = 2**64


def register(operand):
    """The 64-bit name of a register."""
    return re.sub(r"^%e", "%r", re.sub(r"(\d)d$", r"\1", operand))


class Machine:
    """Each word is a linear sum of unknowns: inputs, carries, and halves of products."""

    def __init__(self):
        self.solver = z3.Solver()
        self.places = {"%rsp": ("stack", 0)}  # An address is an object's name and an offset.
        self.flags = {}
        self.unread = {}
        self.products = {}

    def unknown(self, most):
        value = z3.FreshInt()
        self.solver.add(0 <= value, value <= most)
        return value

    def proves(self, claim):
        return self.solver.check(z3.Not(claim)) == z3.unsat

    def product(self, a, b):
        """That of two unknowns is any number that it could be, and the same each time."""
        if isinstance(a, int) or isinstance(b, int):
            return a * b
        pair = frozenset([str(a), str(b)])
        if pair not in self.products:
            self.products[pair] = self.unknown((WORD - 1)**2)
        return self.products[pair]

    def place(self, operand):
        if match := re.fullmatch(r"(-?\d*)\((%\w+)\)", operand):
            name, offset = self.places[match[2]]
            return name, offset + int(match[1] or 0)
        return register(operand)

    def read(self, operand):
        return int(operand[1:]) if operand[0] == "$" else self.places.get(self.place(operand))

    def write(self, operand, value):
        self.places[self.place(operand)] = value

    def flag(self, name):
        self.unread.pop(name, None)
        return self.flags[name]

    def drop(self, carry):
        """A carry that nothing reads is lost. Where it is always zero, later claims may say so."""
        if self.proves(carry == 0):
            self.solver.add(carry == 0)

    def set_flag(self, name, value):
        if name in self.unread:
            self.drop(self.unread.pop(name))
        self.flags[name] = value
        if z3.is_expr(value):
            self.unread[name] = value

    def split(self, value, most_above, unit=WORD):
        """The part of `value` below `unit`, and how many units are left."""
        above = self.unknown(most_above)
        below = value - unit * above
        self.solver.add(0 <= below, below < unit)
        return below, above

    def add(self, source, target, flag, carry):
        total, carry = self.split(self.read(target) + self.read(source) + carry, 1)
        self.write(target, total)
        self.set_flag(flag, carry)

    def subtract(self, source, target, borrow):
        if source == target:  # All ones after a borrow, whatever the register held.
            self.write(target, (WORD - 1) * borrow)
            return
        total, kept = self.split(self.read(target) - self.read(source) - borrow + WORD, 1)
        self.write(target, total)
        self.set_flag("carry", 1 - kept)

    def move_stack(self, distance):
        self.places["%rsp"] = ("stack", self.places["%rsp"][1] + distance)

    def step(self, name, *operands):
        if name in ("add", "adc", "sub", "sbb", "imul", "and", "btr"):
            self.set_flag("overflow", None)  # As an ADOX would not want it.
        match name, *operands:
            case "mov" | "movl", source, target:
                self.write(target, self.read(source))
            case "push", source:
                self.move_stack(-8)
                self.write("(%rsp)", self.read(source))
            case "pop", target:
                self.write(target, self.read("(%rsp)"))
                self.move_stack(8)
            case "add" | "sub", distance, "%rsp":
                self.move_stack(self.read(distance) * (1 if name == "add" else -1))
            case "xor" | "xorl", source, target if source == target:
                self.write(target, 0)
                self.set_flag("carry", 0)
                self.set_flag("overflow", 0)
            case "add" | "adc" | "adcx", source, target:
                self.add(source, target, "carry", 0 if name == "add" else self.flag("carry"))
            case "adox", source, target:
                self.add(source, target, "overflow", self.flag("overflow"))
            case "sub" | "sbb", source, target:
                self.subtract(source, target, 0 if name == "sub" else self.flag("carry"))
            case "mulx", source, low, high:
                halves = self.split(self.product(self.read("%rdx"), self.read(source)), WORD - 1)
                self.write(low, halves[0])
                self.write(high, halves[1])
            case "imul", factor, source, target:
                total, above = self.split(self.read(factor) * self.read(source), WORD - 1)
                self.write(target, total)
                self.drop(above)
                self.set_flag("carry", None)
            case "btr", "$63", target:
                rest, bit = self.split(self.read(target), 1, WORD // 2)
                self.write(target, rest)
                self.set_flag("carry", bit)
            case "and", constant, target:
                mask = self.read(target)
                assert self.proves(z3.Or(mask == 0, mask == WORD - 1))
                self.write(target, z3.If(mask == 0, 0, self.read(constant)))
                self.set_flag("carry", 0)
            case _:
                raise NotImplementedError(f"teach the machine: {name} {', '.join(operands)}")

    def run(self, instructions):
        for instruction in instructions:
            name, _, operands = instruction.replace("\t", " ").partition(" ")
            self.step(name.removesuffix("q"), *operands.replace(" ", "").split(","))
        self.set_flag("carry", None)
        self.set_flag("overflow", None)
