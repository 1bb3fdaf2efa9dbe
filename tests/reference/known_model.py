"""The model that every device must run before it runs another."""

from floats import BF16, F16, F32, F64, deliver, encode
from models import Model

# It takes every kind of step, and packs its scenarios. It draws only before that.
TEXT = """
x = gamma(2.5)
y = gamma(0.7) - 1
z = zeros(3)
z[0] = x
z[floor(x) % 3] += t[y > 0, floor(x * 7) % 3]
n = 0
for i in range(1, floor(x)):
    if y * i > 2:
        break
    elif i == 2 or x != x:
        continue
    else:
        for j in range(floor(x) // 3):
            z[j % 3] -= 1
    n += i
    if n >= 13:
        a = b = c = -n
        return a, b, c
a = sqrt(x) + exp(y) * log(x) - log1p(y + 1) / expm1(y / 3 + 1e-9)
b = x ** y + y ** (floor(x) - 2) + (x * 1e30) % y + x // y
c = min(z[0], z[1]) + max(z[2], abs(-y)) + (n if y <= 0 else 0.5)
return a, b, c
"""
TABLE = [[0.5, -1.25, 3.0], [7.0, 0.0, -2.5]]
SEED, OFFSET, COUNT = 0x9D2C5680F1E2A3B4, 2**32 - 100, 200


def results() -> list[bytes]:
    """For each dtype."""
    model = Model(TEXT, t=TABLE)
    made = [x for i in range(COUNT) for x in model.scenario(SEED, 0, OFFSET + i)]
    return [
        b"".join(encode(deliver(x, dtype), dtype) for x in made)
        for dtype in (F64, F32, F16, BF16)
    ]
