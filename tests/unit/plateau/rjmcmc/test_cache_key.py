import numpy as np
import pytest

from grbplateau.plateau.rjmcmc import (
    chains,
    components,
    likelihood,
    proposals,
    state_rows,
    vector_math,
)
from grbplateau.plateau.rjmcmc.cache_key import compute_function_digest


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        pytest.param(likelihood, "LIMIT_SIGMAS", 5.0, id="constant from another package"),
        pytest.param(likelihood, "_LN10", np.float32(2.3), id="NumPy scalar"),
        pytest.param(likelihood, "_LN10", np.float64(likelihood._LN10), id="precision"),
        pytest.param(proposals, "IS_DEVIATE", ~components.IS_DEVIATE, id="array"),
        pytest.param(components, "BREAK", components.BREAK._replace(w07=3), id="named tuple"),
        pytest.param(proposals, "propose_birth", proposals.propose_death, id="module attribute"),
        pytest.param(state_rows, "_copy_row", state_rows.delete_row, id="indirect callee"),
        pytest.param(vector_math, "_emit_lane_sum", lambda: None, id="callee of an intrinsic"),
    ],
)
def test_sampler_digest_covers_compiled_in_global(module, name, value, monkeypatch):
    original_digest = compute_function_digest(chains._run_chains)
    monkeypatch.setattr(module, name, value)
    assert compute_function_digest(chains._run_chains) != original_digest


def test_digest_ignores_global_that_is_not_compiled_in(monkeypatch):
    original_digest = compute_function_digest(chains._run_chains)
    monkeypatch.setattr(chains, "DEFAULT_SWEEP", None)
    assert compute_function_digest(chains._run_chains) == original_digest


def test_digest_ignores_numpy_print_options():
    original_digest = compute_function_digest(chains._run_chains)
    with np.printoptions(precision=1, threshold=1, legacy="1.13"):
        assert compute_function_digest(chains._run_chains) == original_digest


def compute_source_digest(source):
    namespace = {"__name__": "example"}
    exec(source, namespace)
    return compute_function_digest(namespace["f"])


@pytest.mark.parametrize(
    "template",
    [
        "def f(x): return x + {}",
        "def f(x, y={}): return x + y",
        "def f(x): return (lambda: K)()\nK = {}",
        "def f(x): return f(x - K)\nK = {}",
        "def g(k): return lambda x: x + k\nf = g({})",
        "import enum\nE = enum.IntEnum('E', 'A', start={})\ndef f(x): return x == E.A",
        "import types\nm = types.ModuleType('m')\nm.K = {}\ndef f(x): return m.K",
    ],
    ids=["literal", "default", "nested code", "recursion", "closure", "enum", "module constant"],
)
def test_digest_depends_on_value(template):
    digests = [compute_source_digest(template.format(value)) for value in (1000, 1000, 2000)]
    assert digests[0] == digests[1] != digests[2]


def test_digest_ignores_docstrings_and_line_numbers():
    first_digest = compute_source_digest("def f(x):\n 'One.'\n return x + 0.5")
    assert compute_source_digest("\ndef f(x):\n 'Two.'\n\n return x + 0.5") == first_digest
