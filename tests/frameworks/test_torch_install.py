"""install() and uninstall(), and the generators."""

import importlib
import re
import subprocess
import sys
import warnings

import gammad.torch
import pytest
import references
import scipy.stats
import torch
import torch.distributions as D
from references import follows
from stand_in import ROOT
from torch.utils._python_dispatch import TorchDispatchMode


@pytest.fixture(autouse=True)
def restored():
    torch.manual_seed(0)
    yield
    gammad.torch.uninstall()


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        self.names.append(operator.name())
        return operator(*arguments, **(keywords or {}))


def seeded(function):
    torch.manual_seed(1)
    return function()


stats = scipy.stats
RESTING_ON_GAMMA = {
    "Gamma": (lambda: D.Gamma(0.7, 2.0), stats.gamma(0.7, scale=0.5)),
    "Beta": (lambda: D.Beta(0.7, 2.0), stats.beta(0.7, 2)),
    "Chi2": (lambda: D.Chi2(3.0), stats.chi2(3)),
    "StudentT": (lambda: D.StudentT(3.0), stats.t(3)),
    "InverseGamma": (lambda: D.InverseGamma(3.0, 2.0), stats.invgamma(3, scale=2)),
    "FisherSnedecor": (lambda: D.FisherSnedecor(3.0, 5.0), stats.f(3, 5)),
    "Dirichlet": (lambda: D.Dirichlet(torch.tensor([0.7, 1, 1])), stats.beta(0.7, 2)),
    "Wishart": (lambda: D.Wishart(torch.tensor(5.0), torch.eye(2)), stats.chi2(5)),
    "LKJCholesky": (lambda: D.LKJCholesky(2), None),
    "NegativeBinomial": (lambda: D.NegativeBinomial(3.0, 0.9), None),
}


@pytest.mark.filterwarnings("ignore:Singular sample")
@pytest.mark.parametrize("name", RESTING_ON_GAMMA)
def test_it_reroutes_and_restores(name):
    make, law = RESTING_ON_GAMMA[name]
    distribution = make()

    def draw():
        return distribution.sample([20_000]).reshape(20_000, -1)

    before = seeded(draw)
    gammad.torch.install()
    gammad.torch.install()
    with Recorder() as recorder:
        x = seeded(draw)
    assert {"gammad::gamma", "gammad::dirichlet"} & set(recorder.names)
    assert not torch.equal(x, before) and (law is None or follows(x[:, 0], law))
    gammad.torch.uninstall()
    assert torch.equal(seeded(draw), before)


def test_a_rerouted_gamma_is_one_pass_with_the_exact_gradient():
    gammad.torch.install()
    a = torch.tensor(0.3, dtype=torch.float64, requires_grad=True)
    distribution = D.Gamma(a, 2.0)
    with Recorder() as recorder:
        distribution.sample([10])
    passes = [name for name in recorder.names if name != "aten::expand"]
    assert passes == ["aten::randint.generator", "gammad::gamma"]
    x = distribution.rsample()
    x.backward()
    assert a.grad == pytest.approx(float(references.slope(x.item(), 0.3, 2)), rel=1e-12)


def test_a_rerouted_dirichlet_has_our_gradient():
    def gradient(make):
        alpha = torch.tensor([0.01, 0.5, 3], requires_grad=True)
        return torch.autograd.grad(seeded(make(alpha).rsample)[1], alpha)[0]

    gammad.torch.install()
    assert torch.equal(gradient(D.Dirichlet), gradient(gammad.torch.Dirichlet))


def test_pytorchs_operators_are_rerouted_and_restored_without_a_warning():
    a = torch.tensor([0.001, 0.3, 2.5], dtype=torch.float64)
    x = torch.tensor([12.0, 0.1, 3], dtype=torch.float64)

    def outcomes():
        return [
            seeded(lambda: torch._standard_gamma(a)).tolist(),
            seeded(lambda: torch._sample_dirichlet(a)).tolist(),
            torch._standard_gamma_grad(a, x).tolist(),
        ]

    before, methods = outcomes(), (D.Gamma.rsample, D.Dirichlet.rsample)
    for _ in range(2):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            gammad.torch.install()
        gammas, row, slopes = outcomes()
        assert gammas == seeded(gammad.torch.Gamma(a, 1.0).sample).tolist()
        assert row == seeded(gammad.torch.Dirichlet(a).sample).tolist()
        exact = map(references.slope, x.tolist(), a.tolist())
        assert slopes == pytest.approx([*map(float, exact)], rel=1e-12)
        gammad.torch.uninstall()
        assert outcomes() == before
        assert (D.Gamma.rsample, D.Dirichlet.rsample) == methods


def test_a_compiled_function_follows_install_and_uninstall():
    def draw(a):
        return D.Gamma(a, 1.0, validate_args=False).sample()

    compiled, a = torch.compile(draw, backend="aot_eager"), torch.ones(9)
    for change in gammad.torch.uninstall, gammad.torch.install, gammad.torch.uninstall:
        change()
        assert torch.equal(seeded(lambda: compiled(a)), seeded(lambda: draw(a)))


@pytest.mark.parametrize("classes", [gammad.torch, D])
def test_pytorchs_generators_govern_it(classes):
    gammad.torch.install()
    ones = torch.ones(5)
    for made in classes.Gamma(ones, 1.0), classes.Dirichlet(ones):
        state = seeded(torch.get_rng_state)
        with torch.random.fork_rng(devices=[]):
            first = made.sample()
        assert torch.equal(made.sample(), first)
        assert not torch.equal(made.sample(), first)
        torch.set_rng_state(state)
        own = torch.Generator().manual_seed(1)
        assert torch.equal(made.rsample(generator=own), first)
        assert not torch.equal(made.rsample(generator=own), first)
        assert torch.equal(torch.get_rng_state(), state)


SPAWNING = """
import multiprocessing
def draw(answers=None):
    import torch
    torch.manual_seed(1)
    x = torch.distributions.Gamma(2.5, 1.0).sample([9]).tolist()
    return answers.put(x) if answers else x
if __name__ == "__main__":
    import gammad.torch
    context = multiprocessing.get_context("spawn")
    answers, theirs = context.SimpleQueue(), draw()
    gammad.torch.install()
    worker = context.Process(target=draw, args=[answers])
    worker.start()
    worker.join()
    assert worker.exitcode == 0 and answers.get() == draw() != theirs
    # This is what a worker that starts later is sent.
    gammad.torch.uninstall()
    import pickle
    pickle.loads(pickle.dumps(context.Process()._config["gammad.torch"]))
    assert draw() == theirs
"""


def test_a_spawned_worker_inherits_it(tmp_path):
    (script := tmp_path / "spawning.py").write_text(SPAWNING)
    subprocess.run([sys.executable, script], check=True)


def test_an_old_pytorch_is_refused_and_a_vendors_build_is_not(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.10.0a0+git449b176")
    importlib.reload(gammad.torch._check_version)
    monkeypatch.setattr(torch, "__version__", "2.9.1")
    with pytest.raises(ImportError, match="2.10 or later, and this is 2.9.1"):
        importlib.reload(gammad.torch._check_version)


def test_the_manuals_examples_print_what_it_shows(capsys):
    page, names = (ROOT / "docs/pytorch.md").read_text(), {}
    examples = re.findall(r"```python\n([^`]*)```\s*```text\n([^`]*)```", page)
    assert len(examples) == 3
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
