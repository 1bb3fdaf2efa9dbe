"""The random words of a sample."""

from typing import NamedTuple

MASK = 2**32 - 1

Pair = tuple[int, int]
Counter = tuple[int, int, int, int]


def bits(word: int, high: int, low: int) -> int:
    return (word >> low) % (1 << (high - low + 1))


def uniform(k: int) -> float:
    return (k + 0.5) / 2**52


def unit(word: int) -> float:
    return uniform(bits(word, 63, 12))


def philox(counter: Counter, key: Pair) -> Counter:
    c0, c1, c2, c3 = counter
    k0, k1 = key
    for _ in range(10):
        p = 0xD2511F53 * c0
        q = 0xCD9E8D57 * c2
        c0, c1, c2, c3 = (q >> 32) ^ c1 ^ k0, q & MASK, (p >> 32) ^ c3 ^ k1, p & MASK
        k0 = (k0 + 0x9E3779B9) & MASK
        k1 = (k1 + 0xBB67AE85) & MASK
    return c0, c1, c2, c3


class PhiloxWords(NamedTuple):
    seed: int
    stream: int
    i: int

    def draw(self, n: int) -> Pair:
        seed, stream, i = self
        counter = (stream & MASK, i & MASK, stream >> 32, bits(i, 55, 32) + n * 2**24)
        r0, r1, r2, r3 = philox(counter, (seed & MASK, seed >> 32))
        return r0 + r1 * 2**32, r2 + r3 * 2**32

    def shared(self, n: int) -> int:
        if bits(self.i, 8, 8) == 0:
            return self.draw(n)[0]
        return self._replace(i=self.i - 256).draw(n)[1]
