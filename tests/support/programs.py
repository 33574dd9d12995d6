"""Generates well-typed compute shaders whose every result is defined, bit for bit."""

import random

THREADS, GROUPS, OUTPUTS = 16, 2, 8
TYPES = ("int", "uint", "int16_t", "uint8_t", "int64_t", "uint64_t", "float")
PRELUDE = """
StructuredBuffer<int> inputs;
RWStructuredBuffer<uint> outputs;
struct Record { int3 triple; uint table[4]; }
static uint shared_by_calls = 1;
"""


class Generator:
    """Floats stay small whole numbers, so that neither rounding nor fusing can show. Expressions have no effects."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variables = []  # name, type
        self.counters = []
        self.helpers = 0
        self.names = 0

    def choose(self, *options):
        return self.random.choice(options)

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def place(self):
        """Something to assign to, with its type."""
        index = self.choose("id", *self.counters, "uint(record.triple.x)")
        members = [
            (f"record.table[{index} & 3]", "uint"),
            (f"record.triple[{index} % 3]", "int"),
            (f"record.triple.{self.choose(*'xyz')}", "int"),
            ("shared_by_calls", "uint"),
        ]
        return self.choose(*self.variables, *members)

    def cast(self, text, source, target):
        if target == "float" and source != "float":
            return f"float(int({text}) % 100)"
        return f"{target}(int({text}))" if source == "float" else f"{target}({text})"

    def expression(self, type, depth=3):
        if depth == 0 or self.random.random() < 0.15:
            literal = (f"({self.random.randint(-9, 300)})", "int")
            loaded = (f"inputs[(id * 7 + {self.random.randint(0, 99)}) % 64]", "int")
            return self.cast(*self.choose(self.place(), self.place(), literal, loaded), type)
        a, b, other = self.expression(type, depth - 1), self.expression(type, depth - 1), self.choose(*TYPES)
        forms = [
            lambda: f"{a} {self.choose(*'+-*')} {b}",
            lambda: f"{self.choose('min', 'max')}({a}, {b})",
            lambda: f"{self.condition(depth - 1)} ? {a} : {b}",
            lambda: self.cast(self.expression(other, depth - 1), other, type),
            lambda: f"(vector<{type}, 2>({a}, {b}).yx - {type}(3)).{self.choose(*'xy')}",
        ]
        if type == "float":
            forms.append(lambda: f"{self.choose('floor', 'ceil', 'trunc', 'abs', 'sign')}({a} * 0.25)")
            return f"clamp(float({self.choose(*forms)()}), -999.0, 999.0)"
        forms += [
            lambda: f"{a} {self.choose(*'&|^')} {b}",
            lambda: f"{a} {self.choose('/', '%')} {type}(({b} & {type}(15)) + {type}(1))",
            lambda: f"{a} {self.choose('<<', '>>')} {type}({b} & {type}(7))",
            lambda: f"{self.choose('-', '~')}{a}",
            lambda: f"{self.choose('countbits', 'reversebits', 'firstbithigh', 'firstbitlow')}(uint({a}))",
        ]
        return f"{type}({self.choose(*forms)()})"

    def condition(self, depth=1):
        type = self.choose(*TYPES)
        comparison = self.choose("<", "<=", ">", ">=", "!=")
        simple = f"{self.expression(type, depth)} {comparison} {self.expression(type, depth)}"
        if depth and self.random.random() < 0.3:
            return f"({simple} {self.choose('&&', '||')} !{self.condition(depth - 1)})"
        return f"({simple})"

    def assignment(self):
        place, type = self.place()
        return f"{place} {'=' if type == 'float' else self.choose('=', '+=', '^=')} {self.expression(type)};"

    def loop(self, depth):
        counter, limit = self.fresh("i"), f"{self.expression('uint', 1)} % 4"
        self.counters.append(counter)
        body = self.block(depth, ("break;", "continue;"))
        self.counters.pop()
        return self.choose(
            f"for (uint {counter} = 0; {counter} < {limit}; {counter}++) {body}",
            f"uint {counter} = 0; do {body} while (++{counter} < {limit});",
            f"uint {counter} = 0; while ({counter}++ < {limit}) {body}",
        )

    def switch(self, depth, jumps):
        labels = self.random.sample(["case 0:", "case 1: case 4:", "case 2:", "default:"], 3)
        cases = [f"{label} {self.block(depth, (*jumps, 'break;'))} {self.choose('', 'break;')}" for label in labels]
        return f"switch ({self.expression('uint', 1)} % 5) {{ {' '.join(cases)} break; }}"

    def call(self):
        result, argument = self.fresh("r"), self.expression("int", 1)
        helper = self.random.randrange(self.helpers)
        return f"let {result} = helper{helper}(id, record, {argument}); record.table[{result} & 3] += {result};"

    def statement(self, depth, jumps):
        forms = [self.assignment] * 3
        forms.append(lambda: f"if ({self.condition()} && id % 3 == 0) {self.choose(*jumps, 'return record.table[1];')}")
        if self.helpers:
            forms.append(self.call)
        if depth:
            forms += [
                lambda: f"if {self.condition()} {self.block(depth - 1, jumps)} else {self.block(depth - 1, jumps)}",
                lambda: self.loop(depth - 1),
                lambda: self.switch(depth - 1, jumps),
            ]
        return self.choose(*forms)()

    def block(self, depth, jumps):
        return "{\n" + "\n".join(self.statement(depth, jumps) for _ in range(self.random.randint(1, 2))) + "\n}"

    def helper(self):
        self.variables = [("argument", "int")]
        lines = []
        for type in self.random.sample(TYPES, 3):
            lines.append(f"{type} {(name := self.fresh('v'))} = {self.expression(type, 1)};")
            self.variables.append((name, type))
        lines += [self.statement(2, ()) for _ in range(4)]
        total = " + ".join(self.cast(name, type, "uint") for name, type in self.variables)
        self.helpers += 1
        head = f"uint helper{self.helpers - 1}(uint id, inout Record record, int argument)"
        return "\n".join([head + " {", *lines, f"return {total};", "}\n"])


def generate(seed):
    generator = Generator(seed)
    return (
        PRELUDE
        + generator.helper()
        + generator.helper()
        + f"""
        [numthreads({THREADS}, 1, 1)] void main(uint3 thread : SV_DispatchThreadID) {{
            let id = thread.x;
            Record record = {{ int3(inputs[id], id, -5), {{ 1, 2, 3, id }} }};
            let first = helper0(id, record, inputs[id + 1]);
            outputs[id * {OUTPUTS}] = helper1(id, record, first) + 31 * shared_by_calls;
            for (int i = 0; i < 7; i++)
                outputs[id * {OUTPUTS} + 1 + i] = i < 4 ? record.table[i] : uint(record.triple[i - 4]);
        }}"""
    )
