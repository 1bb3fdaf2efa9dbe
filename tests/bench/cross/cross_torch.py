"""PyTorch and Pyro under install(), beside themselves without it."""

import functools
import importlib.util
from collections.abc import Iterator
from typing import Any

import gammad.torch
import torch
from cross_case import Case, Timer, statement

D = torch.distributions
FAMILIES = {
    "Gamma": lambda a: D.Gamma(a, torch.full_like(a, 2)),
    "Beta": lambda a: D.Beta(a, a.detach() + 1),
    "Dirichlet": lambda a: D.Dirichlet(a.view(-1, min(a.numel(), 20))),
    "StudentT": lambda a: D.StudentT(a + 2),
    "Poisson": lambda a: D.Poisson(10 * a),
}
FORMS = {
    "sample": "d.sample()",
    "sample of one shape": "one.sample(size)",
    "rsample and backward": "d.rsample().backward(weights, retain_graph=True)",
}
OPERATORS = "torch.poisson(a)", "torch._standard_gamma(a)"


def with_and_without(text: str, **names: Any) -> tuple[Timer, Timer]:
    timer = statement(text, torch=torch, **names)

    def installed(repeats: int) -> float:
        gammad.torch.install()
        try:
            return timer(repeats)
        finally:
            gammad.torch.uninstall()

    return installed, timer


def parameters(size: int) -> Any:
    torch.manual_seed(0)
    return 10 ** (2 * torch.rand(size) - 1)


def of_a_family(family: str, form: str, size: int) -> tuple[Timer, Timer]:
    a = parameters(max(size, 2) if family == "Dirichlet" else size)
    one = FAMILIES[family](a[: 20 if family == "Dirichlet" else 1].clone())
    made = FAMILIES[family](a.requires_grad_("backward" in form))
    return with_and_without(
        FORMS[form],
        d=made,
        one=one,
        size=torch.Size([max(size // one.event_shape.numel(), 1)]),
        weights=torch.rand(made.batch_shape + made.event_shape),
    )


def of_an_operator(text: str, size: int) -> tuple[Timer, Timer]:
    return with_and_without(text, a=parameters(size))


def of_lda(documents: int) -> tuple[Timer, Timer]:
    """Twenty steps of a fit of 8 topics over 100 words, with the topics summed out."""
    pyro: Any = importlib.import_module("pyro")
    dirichlet, positive = pyro.distributions.Dirichlet, D.constraints.positive
    counts = D.Multinomial(50, torch.ones(100)).sample([documents])

    def draw(topics: Any, shares: Any) -> Any:
        with pyro.plate("topics", 8):
            words = pyro.sample("words", dirichlet(topics))
        with pyro.plate("documents", documents):
            return pyro.sample("shares", dirichlet(shares)) @ words

    def model() -> None:
        chances = draw(torch.full([100], 0.1), torch.full([8], 0.5))
        pyro.factor("counts", (counts * chances.log()).sum())

    def guide() -> None:
        draw(
            pyro.param("topics_", lambda: torch.ones(8, 100), positive),
            pyro.param("shares_", lambda: torch.ones(documents, 8), positive),
        )

    def fit() -> None:
        pyro.clear_param_store()
        optimizer = pyro.optim.Adam({"lr": 0.05})
        svi = pyro.infer.SVI(model, guide, optimizer, pyro.infer.Trace_ELBO())
        for _ in range(20):
            svi.step()

    return with_and_without("fit()", fit=fit)


def cases(sizes: list[int]) -> Iterator[Case]:
    torch.set_num_threads(1)
    for size in sizes:
        for family in FAMILIES:
            for form in list(FORMS)[: 2 if family == "Poisson" else 3]:
                make = functools.partial(of_a_family, family, form, size)
                yield Case("PyTorch", family, form, size, "its own", make)
        for text in OPERATORS:
            make = functools.partial(of_an_operator, text, size)
            yield Case("PyTorch", text, "the operator", size, "its own", make)
    for documents in (100, 1000) if importlib.util.find_spec("pyro") else ():
        make = functools.partial(of_lda, documents)
        yield Case("Pyro", "LDA", "a fit", documents, "its own", make)
