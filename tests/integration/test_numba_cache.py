import os
import shutil
import subprocess
import sys
from pathlib import Path

import grbplateau
from grbplateau.plateau.rjmcmc import chains
from grbplateau.plateau.rjmcmc.cache_key import compute_function_digest

SCRIPT = """
import numpy as np
from grbplateau.plateau.rjmcmc import chains
from grbplateau.plateau.rjmcmc.cache_key import compute_function_digest
from grbplateau.plateau.rjmcmc.flux_evaluation import compute_flare_contrast
contrast = compute_flare_contrast(np.float32([[(3, 0, -1, 0, 0)]]), np.array([3.0]))
print(f"{contrast[0, 0]:.3f}", compute_function_digest(chains._run_chains))
"""


def replace_in_file(path, old_text, new_text):
    source = path.read_text()
    assert old_text in source
    path.write_text(source.replace(old_text, new_text))


def test_cache_key_is_stable_across_processes_and_follows_edits(tmp_path):
    package = tmp_path / "grbplateau"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(grbplateau.__file__).parent, package, ignore=ignore)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "numba")}

    def run_script():
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert run_script() == ["1.000", compute_function_digest(chains._run_chains)]
    replace_in_file(package / "plateau/rjmcmc/components.py", "= exp(ln_amp", "= 2 * exp(ln_amp")
    assert run_script()[0] == "2.000"
