"""A fit without any of Numba's private APIs. It is slow, because it compiles the whole sampler."""

import pickle
import subprocess
import sys

import grbplateau as gp

SCRIPT = """
import pickle, sys
from numba.core import compiler, cpu
del compiler.CompileResult._rebuild, compiler.CompileResult._reduce
for base in cpu.CPUTargetOptions.__mro__:
    for option in {"_nrt", "no_cfunc_wrapper"} & set(vars(base)):
        delattr(base, option)

import grbplateau as gp
print(float(gp.fit_plateau(pickle.load(sys.stdin.buffer)).log_ta.value))
"""


def test_fit_without_private_apis_warns_once_and_is_identical(make_curve):
    curve = make_curve()
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=pickle.dumps(curve), capture_output=True, check=False
    )
    assert process.returncode == 0, process.stderr.decode()
    assert process.stderr.decode().count("Compiling without a cache") == 1
    assert float(process.stdout) == gp.fit_plateau(curve).log_ta.value
