import importlib
import sys
import threading
from collections import OrderedDict
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.table import MaskedColumn, QTable, Table

import grbplateau as gp
from grbplateau.batch import checkpoint_keys
from grbplateau.batch.checkpoint_keys import CheckpointKeyError, compute_checkpoint_key
from grbplateau.batch.code_versions import compute_code_digest, get_library_version


def compute_digest(value):
    return compute_checkpoint_key(value).digest


def define_task(source):
    """Run source as a notebook cell does, and return the `task` that it defines."""
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["task"]


# In each source, VALUE stands for the part that changes.
TASK_SOURCES = {
    "constant": "def task(x): return x + VALUE",
    "lambda": "task = lambda x: x + VALUE",
    "default": "def task(x, a=VALUE): return x + a",
    "keyword_default": "def task(x, *, a=VALUE): return x + a",
    "closure": "task = (lambda a: lambda x: x + a)(VALUE)",
    "global": "A = VALUE\ndef task(x): return x + A",
    "global_array": "import numpy as np\nA = np.array([VALUE])\ndef task(x): return x + A",
    "global_in_generator": "A = VALUE\ndef task(x): return sum(A for _ in x)",
    "function_attribute": "def task(x): return task.a\ntask.a = VALUE",
    "nested_helper": "def g(): return VALUE\ndef f(): return g()\ndef task(x): return f()",
    "mutual_recursion": "def f(x): return task(x - VALUE)\ndef task(x): return x and f(x)",
    "helper_in_dict": "F = {'a': lambda: VALUE}\ndef task(x): return F[x]()",
    "partial": "from functools import partial\ntask = partial(pow, VALUE)",
    "partial_with_wraps": "import functools as f\ntask = f.wraps(pow)(f.partial(pow, VALUE))",
    "cached_helper": "import functools\n@functools.cache\ndef f(): return VALUE\ntask = lambda x: f()",
    "library_decorator": "import numpy as np\n@np.errstate(all='ignore')\ndef task(x): return VALUE",
    "vectorized": "import numpy as np\ntask = np.vectorize(lambda x: VALUE)",
    "method": "class A:\n def f(self): return VALUE\ndef task(x): return A().f()",
    "base_class": "class A:\n a = VALUE\nclass B(A): pass\ndef task(x): return B.a",
    "property": "class A:\n @property\n def a(self): return VALUE\ndef task(x): return A().a",
    "static_method": "class A:\n @staticmethod\n def f(x): return VALUE\ntask = lambda x: A.f(x)",
    "callable_code": "class A:\n def __call__(self, x): return VALUE\ntask = A()",
    "callable_state": "class A:\n def __call__(self, x): return self.a\ntask = A()\ntask.a = VALUE",
    "bound_method": "class A:\n def f(self, x): return self.a\na = A()\na.a = VALUE\ntask = a.f",
    "slots": "class A:\n __slots__ = ['a']\na = A()\na.a = VALUE\ntask = lambda x: a.a",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass A:\n a: list = d.field(default_factory=lambda: VALUE)\n"
    "task = lambda x: A()",
    "named_tuple": "import typing\nclass A(typing.NamedTuple):\n a: int = VALUE\ntask = lambda x: A()",
    "enum": "import enum\nclass A(enum.Enum):\n B = VALUE\ntask = lambda x: A.B.value",
    "library_objects": "import logging, re\nfrom numpy import log, sum\nfrom scipy.special import ndtr\n"
    "from scipy.stats import norm\nL = logging.getLogger('a')\nR = re.compile('VALUE')\n"
    "task = lambda x: (log, sum, ndtr, norm, L, R, print)",
    "cosmology": "from astropy.cosmology import FlatLambdaCDM\nC = FlatLambdaCDM(70, 0.VALUE)\n"
    "task = lambda z: C.distmod(z)",
    "numba": "import numba\n@numba.njit\ndef task(x): return VALUE",
    "jax": "import jax\n@jax.jit\ndef task(x): return VALUE",
}


@pytest.mark.parametrize("source", TASK_SOURCES.values(), ids=TASK_SOURCES)
def test_key_changes_with_task(source):
    first_task = define_task(source.replace("VALUE", "1"))
    second_task = define_task(source.replace("VALUE", "2"))
    assert compute_digest(first_task) != compute_digest(second_task)


@pytest.mark.parametrize("source", TASK_SOURCES.values(), ids=TASK_SOURCES)
def test_key_ignores_comments_line_numbers_and_unused_globals(source):
    source = source.replace("VALUE", "1")
    moved_task = define_task(f"# A comment.\n\nunused = 5\n{source}")
    assert compute_digest(moved_task) == compute_digest(define_task(source))


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Write the user's module `my_models`, which the next import loads afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_source(source):
        (tmp_path / "my_models.py").write_text(source)
        sys.modules.pop("my_models", None)
        importlib.invalidate_caches()

    yield write_source
    sys.modules.pop("my_models", None)


@pytest.mark.parametrize(
    "source",
    [
        "import my_models\ndef task(x): return my_models.f()",
        "import my_models\ndef task(x): return getattr(my_models, x)()",
        "from my_models import f as task",
        "def task(x):\n import my_models\n return my_models.f()",
        "def task(x):\n from my_models import f\n return f()",
    ],
)
def test_key_changes_with_user_module(source, write_module):
    digests = []
    for value in (1, 1, 2):
        write_module(f"A = {value}\ndef f(): return A")
        digests.append(compute_digest(define_task(source)))
    assert digests[0] == digests[1]
    assert digests[1] != digests[2]


def test_key_ignores_unused_attributes_of_user_module(write_module):
    write_module("import threading\nLOCK = threading.Lock()\ndef f(): return 1")
    assert compute_digest(define_task("import my_models\ntask = lambda x: my_models.f()"))


def test_key_changes_with_library_version(monkeypatch):
    task = define_task("import numpy as np\ntask = lambda x: np.log(x)")
    digest = compute_digest(task)
    monkeypatch.setattr(
        checkpoint_keys,
        "get_library_version",
        lambda name: "0.1" if name == "numpy" else get_library_version(name),
    )
    assert compute_digest(task) != digest


@pytest.mark.parametrize(
    ("module_name", "expected"),
    [
        ("numpy.linalg", np.__version__),
        ("json", sys.version),
        ("grbplateau.batch", compute_code_digest()),
        ("__main__", None),
        ("no_such_module", None),
    ],
    ids=["numpy", "standard", "package", "main", "missing"],
)
def test_get_library_version(module_name, expected):
    assert get_library_version(module_name) == expected


def make_distinct_values():
    return [
        *[1, 1.0, True, "1", b"1", np.int64(1), np.float64(1), np.float32(1), Path("1"), 10**5000],
        *[None, "None", 0.0, -0.0, [], (), {}, set(), [1], (1,), {1}, frozenset({1}), [[1]]],
        *[{1: 2}, {"1": 2}, OrderedDict({1: 2}), {1: 2, 3: 4}, {3: 4, 1: 2}, range(1), range(2)],
        *[1 * u.s, 1 * u.day, 2 * u.s, u.s, "s", u.Unit(1.0000001 * u.s), u.Unit(1.0000002 * u.s)],
        *[np.array([1]), np.array([[1]]), np.array([1.0]), np.ma.array([1], mask=[True])],
        *[np.array([1], object), np.array(["1"], object), np.array([[1], 2], object)],
        *[Table({"a": [1]}), Table({"b": [1]}), Table({"a": [2]}), QTable({"a": [1]})],
        *[Table({"a": [1.0] * u.s}), Table({"a": [1.0] * u.day}), Table({"a": [1]}, meta={"z": 1})],
        *[Table({"a": MaskedColumn([1], mask=[True])}), Table({"a": np.array([[], 1], object)})],
        *[np.random.default_rng(0), np.random.default_rng(1)],
        *[partial(gp.fit_plateau, seed=0), partial(gp.fit_plateau, seed=1), gp.fit_plateau],
    ]


def test_distinct_values_have_distinct_keys():
    digests = [compute_digest(value) for value in make_distinct_values()]
    assert len(set(digests)) == len(digests)


def test_equal_values_have_equal_keys():
    digests = [compute_digest(value) for value in make_distinct_values()]
    assert [compute_digest(value) for value in make_distinct_values()] == digests


def test_key_ignores_cached_properties_of_results(make_curve):
    reconstruction = gp.reconstruct(make_curve(), model="isotonic")
    digest = compute_digest(reconstruction)
    reconstruction.to_table()
    assert compute_digest(reconstruction) == digest


def test_key_handles_reference_cycle():
    cycle = [1]
    cycle.append(cycle)
    assert compute_digest(cycle) != compute_digest([1, [1]])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (threading.Lock(), "depends on a lock"),
        ((item for item in [1]), "depends on a generator"),
        (lambda name: globals()[name], "calls globals"),
        (lambda name: importlib.import_module(name), "calls import_module"),
        (np.frompyfunc(abs, 1, 1), "neither Python code nor a version"),
    ],
)
def test_key_rejects_value_without_reproducible_digest(value, cause):
    with pytest.raises(CheckpointKeyError, match=cause):
        compute_digest(value)
