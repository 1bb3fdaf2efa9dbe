"""Makes up models that use all of the language, from a seed."""

import random

DATA = {
    "k": 3,
    "eps": 0.125,
    "w": [0.5, 2.0, 0.0, 7.5, 1.25],
    "t": [[0.25, 1.0, 3.0], [2.0, 0.0, 0.75]],
}
NAMES = "a", "b", "beta", "f"
# {p} is above 0, {z} may be 0 too, {u} is from 0 to 1, and {x} is anything.
DRAWS = [
    "gamma({z})",
    "gamma({p}, {z})",
    "gamma({p}, rate={p})",
    "gamma({p}, log=True)",
    "standard_gamma({p})",
    "exponential({z})",
    "standard_exponential()",
    "chisquare({p})",
    "inverse_gamma({p}, scale={p})",
    "beta({p}, {p})",
    "standard_t({p} + 1)",
    "f({p}, {p} + 1)",
    "normal({x}, {z})",
    "standard_normal()",
    "uniform(-{p}, {p})",
    "random()",
    "poisson({z} * 9)",
    "negative_binomial({p}, 0.5)",
    "binomial(floor(9 * {p}), 0.7)",
    "noncentral_chisquare({p}, {z})",
    "compound_poisson_gamma({z}, {z}, scale={p})",
    "truncated_gamma({p}, 0.5, 3 + {p})",
]
FUNCTIONS = [
    "sqrt({z})",
    "exp(min({x}, 9))",
    "log({p})",
    "log1p({z})",
    "expm1({u} - 0.5)",
    "abs({x})",
    "floor({x})",
    "min({x}, {x}, {x})",
    "max({x}, {x})",
    "gamma_cdf({p}, {p})",
    "gamma_quantile({u} * 0.9, {p})",
    "normal_cdf({x})",
    "normal_quantile({u} * 0.9 + 0.05, upper=True)",
]
OPERATIONS = [
    *(
        f"({{x}} {word} {{x}})"
        for word in [
            "+",
            "-",
            "*",
            "+",
            "-",
            "*",
            "<",
            "<=",
            ">",
            ">=",
            "==",
            "!=",
            "and",
            "or",
        ]
    ),
    *(f"({{x}} {word} {{p}})" for word in ("/", "//", "%")),
    "({p} ** ({u} * 4 - 2))",
    "({u} ** 2)",
    "({u} ** 3)",
    "(-{x})",
    "(not {x})",
    "({x} < {x} <= {x})",
    "({x} if {c} else {x})",
    "w[{i5}]",
    "t[{i2}, {i3}]",
    "t[{i2}][{i3}]",
    "own[{i3}]",
]
# Each fails in some scenarios, if they reach it.
HAZARDS = [
    "sqrt(normal(2))",
    "gamma(normal(2))",
    "w[poisson(2)]",
    "own[poisson(0.7)]",
    "(1 / (random() < 0.95) * 0)",
    "uniform(0, normal(2))",
]


class Writer:
    """A model with `draws` uses only those, so that a GPU needs few modules."""

    def __init__(
        self,
        seed: int,
        hazards: bool = False,
        draws: list[str] = DRAWS,
        functions: list[str] = FUNCTIONS,
    ) -> None:
        self.random = random.Random(seed)
        self.hazards, self.draws, self.functions = hazards, draws, functions
        self.counters: list[str] = []
        self.depth = 0
        self.returned = self.random.choice(["a + b - beta * f", "a, b, beta, f"])

    def __getitem__(self, kind: str) -> str:
        if kind[0] == "i":
            whole = self.random.choice([*self.counters, "k", "poisson(3)", self["x"]])
            return f"floor(min(abs({whole}), 99)) % {kind[1]}"
        if kind == "c":
            return self.random.choice(
                [f"random() < {self.random.choice([0.05, 0.5, 0.9])}", "k > 2", "k < 2"]
                + [f"{self['x']} > {self['x']}"]
            )
        wrapped = {
            "x": "{}",
            "z": "min(abs({}), 6)",
            "p": "(min(abs({}), 6) + eps)",
            "u": "min(abs({}), 1)",
        }
        return wrapped[kind].format(self.expression())

    def expression(self) -> str:
        pick = self.random
        if self.depth >= 3 or pick.random() < 0.2 + 0.2 * self.depth:
            leaves = [*NAMES, *self.counters, "k", "eps", "0", "1", "2.5", "True"]
            return pick.choice([*leaves, "len(w)", "1e-3"])
        if self.hazards and pick.random() < 0.08:
            return pick.choice(HAZARDS)
        self.depth += 1
        kinds = pick.choice([self.draws, self.draws, self.functions, *[OPERATIONS] * 3])
        text = pick.choice(kinds).format_map(self)
        self.depth -= 1
        return text

    def bounded(self) -> str:
        return f"max(min({self['x']}, 1e6), -1e6)"

    def block(self, depth: int, least: int = 1) -> list[str]:
        count = self.random.randint(least, least + 2)
        return [line for _ in range(count) for line in self.statement(depth)]

    def inner(self, depth: int) -> list[str]:
        lines = self.block(depth + 1)
        if self.random.random() < 0.3:
            ways = ["break", "continue"] * 2 * bool(self.counters)
            lines.append(self.random.choice([*ways, f"return {self.returned}"]))
        return ["    " + line for line in lines]

    def statement(self, depth: int) -> list[str]:
        pick, name = self.random, self.random.choice(NAMES)
        kind = pick.random() * (1 if depth < 3 else 0.6)
        if kind < 0.3:
            return [f"{name} = {self.bounded()}"]
        if kind < 0.45:
            return [f"{name} {pick.choice('+-')}= {self.bounded()}  # A comment."]
        if kind < 0.5:
            return ["a, b = b, a" if pick.random() < 0.7 else "own = zeros(k)"]
        if kind < 0.6:
            return [f"own[{self['i3']}] {pick.choice(['=', '+='])} {self.bounded()}"]
        if kind < 0.8:
            lines = [f"if {self['c']}:", *self.inner(depth)]
            if pick.random() < 0.3:
                lines += [f"elif {self['c']}:", *self.inner(depth)]
            if pick.random() < 0.5:
                lines += ["else:", *("    " + line for line in self.block(depth + 1))]
            return lines
        length = pick.choice(["2", "k", "poisson(0.3)", "poisson(2)", self["i5"]])
        start = pick.choice(["", "", "1, ", "-1, ", *(c + ", " for c in self.counters)])
        self.counters.append(f"i{depth}")
        body = ["    " + line for line in self.block(depth + 1)]
        head = f"for {self.counters.pop()} in range({start}{length}):"
        return [head, *body]

    def text(self) -> str:
        start = ["a = gamma(2)", "b = normal()", "beta = 1", "f = 0", "own = zeros(k)"]
        return "\n".join([*start, *self.block(0, 3), f"return {self.returned}"])
