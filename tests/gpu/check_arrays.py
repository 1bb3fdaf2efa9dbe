"""check_arrays.py LIBRARY [DEVICE]

Checks `default_rng` on the arrays of cupy, torch or dpnp against its host samples.
"""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import gammad
import numpy as np
from gammad import default_rng


def expect(same: object, what: str) -> None:
    if not same:
        sys.exit(f"FAILED: {what}")
    print(f"passed: {what}")


def refusal(function: Callable[[], object]) -> str:
    try:
        function()
    except ValueError as error:
        return str(error)
    return ""


class Library:
    def __init__(self, name: str, device: str) -> None:
        self.name, self.module = name, importlib.import_module(name)
        self.device: Any = self.module.device(device) if name == "torch" else device

    def put(self, array: Any) -> Any:
        where = {} if self.name == "cupy" else {"device": self.device}
        make = self.module.tensor if self.name == "torch" else self.module.asarray
        return make(array, **where)

    def get(self, array: Any) -> Any:
        if self.name == "torch":
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else array.asnumpy()


def check_samples(library: Library) -> None:
    put, get = library.put, library.get
    gammad.prepare(library.device)
    for dtype in "float64", "float32", "float16":
        made = default_rng(1).gamma(
            0.4, size=(301, 333), dtype=dtype, device=library.device
        )
        own = default_rng(1).gamma(0.4, size=(301, 333), dtype=dtype)
        expect(np.array_equal(get(made), own), f"a new array of {dtype}")

    shapes = np.geomspace(0.01, 500, 600).astype("float32")
    rates = np.arange(1, 151).reshape(150, 1)
    made = default_rng(2).gamma(
        put(shapes)[1::3], rate=put(rates), log=True, device=library.device
    )
    own = default_rng(2).gamma(shapes[1::3], rate=rates, log=True)
    expect(np.array_equal(get(made), own), "strided, broadcast and integer parameters")

    out = put(np.zeros((5, 3), "float32"))
    made = default_rng(3).gamma([1, 2, 3], scale=put(np.array(2.0)), out=out)
    own = default_rng(3).gamma([1, 2, 3], scale=2, size=(5, 3), dtype="float32")
    expect(made is out and np.array_equal(get(out), own), "out, and a list beside it")

    words = put(np.array([77, 1000]))
    made = default_rng(0).gamma(
        2.0,
        size=9,
        device=library.device,
        device_seed=words[:1],
        device_offset=words[1:],
    )
    own = default_rng(77).gamma(2.0, size=1009)[1000:]
    expect(np.array_equal(get(made), own), "a seed and an offset in device memory")

    there = default_rng(4).moments(2.5, size=300_000, device=library.device)
    here = default_rng(4).moments(2.5, size=300_000)
    expect((there.mean, there.variance) == (here.mean, here.variance), "moments")


def check_family(library: Library) -> None:
    values = np.geomspace(0.01, 50, 600).reshape(200, 3)
    calls: dict[str, Callable[[Any], Any]] = {
        "beta": lambda a: default_rng(1).beta(a, 0.5, dtype="float32"),
        "Dirichlet rows": lambda a: default_rng(1).dirichlet(a, size=(2, 200)),
        "Poisson counts": lambda a: default_rng(1).poisson(a),
        "truncated gamma": lambda a: default_rng(1).truncated_gamma(2, low=a),
        "the CDF": lambda a: gammad.special.gamma_cdf(a, 2.5, log=True),
        "the quantile": lambda a: gammad.special.gamma_quantile(0.3, a),
        "the gradient": lambda a: gammad.special.gamma_shape_gradient(1.5, a),
    }
    for what, call in calls.items():
        made = call(library.put(values))
        made = made if isinstance(made, np.ndarray) else library.get(made)
        expect(np.array_equal(made, call(values)), what)
    there, here = (
        default_rng(4).quantiles(2.5, [0.99], size=300_000, device=device)
        for device in (library.device, "cpu")
    )
    expect(
        (there.values, there.shortfalls) == (here.values, here.shortfalls), "quantiles"
    )


def check_indices(library: Library) -> None:
    sequence = gammad.Sequence(3, 4)
    at = np.random.default_rng(1).integers(2**56, size=(200, 3))
    shapes, chances = np.geomspace(0.01, 50, 3), np.array([0.25, 0.7, 0.05])
    trials = np.arange(200.0).reshape(200, 1)
    calls: dict[str, Callable[[Any], Any]] = {
        "gamma": lambda to: sequence.gamma(shapes, at=to(at), log=True),
        "narrow indices": lambda to: sequence.normal(at=to(at.astype("uint8"))),
        "the host's indices": lambda to: sequence.beta(to(shapes), 2, at=at),
        "Dirichlet": lambda to: sequence.dirichlet(shapes, at=to(at)),
        "binomial": lambda to: sequence.binomial(to(trials), chances, at=to(at)),
        "multinomial": lambda to: sequence.multinomial(trials, chances, at=to(at)),
    }
    for what, call in calls.items():
        made = call(library.put)
        made = made if isinstance(made, np.ndarray) else library.get(made)
        expect(np.array_equal(made, call(np.asarray)), f"samples by index: {what}")
    bad = library.put(np.array([5, -1]))
    said = refusal(lambda: sequence.gamma(2, at=bad, checked=True))
    expect(said.startswith("element 1: the index is -1"), "a bad index")


def check_models(library: Library) -> None:
    text = """
    total = 0
    for claim in range(poisson(2)):
        total += gamma(shapes[floor(3 * random())])
    root = sqrt(total - least)
    return total, root
    """
    model = gammad.Model(text, shapes=[0.5, 2, 7], least=0)
    made = default_rng(1).sample(model, 5000, result="root", device=library.device)
    own = default_rng(1).sample(model, 5000)["root"]
    expect(np.array_equal(library.get(made), own), "a model's scenarios")
    there, here = (
        default_rng(4).quantiles(
            model, 0.99, size=30_000, result="total", device=device
        )
        for device in (library.device, "cpu")
    )
    expect(np.array_equal(there.intervals, here.intervals), "a model's quantiles")
    wrong = model.with_data(least=1e-3)
    said = refusal(
        lambda: default_rng(4).moments(wrong, size=99, device=library.device)
    )
    same = said == refusal(lambda: default_rng(4).moments(wrong, size=99))
    expect(said.startswith("line 5") and same, "a scenario that fails")


def check_bad_input(library: Library) -> None:
    rng, shapes = default_rng(5), library.put(np.array([1.0, -3.0, 2.0]))
    out = library.put(np.zeros(3))
    made = library.get(rng.gamma(shapes, out=out, checked=False))
    expect(list(np.isnan(made)) == [False, True, False], "a bad element gives NaN")
    said = refusal(lambda: rng.gamma(shapes, checked=True))
    expect(said.startswith("element 1: shape is -3"), "a checked draw names it")
    said = refusal(lambda: rng.gamma(1.0, out=out[::2]))
    expect("contiguous" in said, "an out with gaps is refused")
    expect("offset=3 " in rng.position, "the errors took no sample")


def main() -> None:
    library = Library(sys.argv[1], (sys.argv[2:] or ["cuda"])[0])
    check_samples(library)
    check_family(library)
    check_indices(library)
    check_models(library)
    check_bad_input(library)


if __name__ == "__main__":
    main()
