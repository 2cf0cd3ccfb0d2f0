import json
import pickle
from importlib.resources import files

import numpy as np
import pytest
from scipy import integrate, stats

from grbplateau.plateau.rjmcmc.priors import FlareCount, SplitNormal, load_default_priors

DISTRIBUTION = SplitNormal(center=1.5, sigma_below=0.25, sigma_above=1.1)


def compute_density(value):
    sigma = 0.25 if value < 1.5 else 1.1
    return 2 * sigma / (0.25 + 1.1) * stats.norm.pdf(value, 1.5, sigma)


def test_split_normal_mass_is_integral_of_density():
    expected = integrate.quad(compute_density, 1.3, 2.6)[0]
    assert DISTRIBUTION.compute_mass(1.3, 2.6) == pytest.approx(expected)


def test_split_normal_samples_follow_distribution():
    samples = DISTRIBUTION.sample(5000, np.random.default_rng(0))
    result = stats.kstest(samples, lambda x: DISTRIBUTION.compute_mass(np.full_like(x, -99), x))
    assert result.pvalue > 0.01


def test_flare_weight_gives_thinned_negative_binomial():
    counts = np.arange(8)
    fraction = 0.4
    log_weights = FlareCount(mean=3.0, shape=0.6).log_weight(counts, fraction)
    probabilities = np.exp(log_weights) * fraction**counts / np.cumprod(np.maximum(counts, 1))
    expected = stats.nbinom.pmf(counts, 0.6, 0.6 / (0.6 + 3.0 * fraction))
    assert probabilities == pytest.approx(expected)


@pytest.mark.parametrize("name", ["priors", "first_guess"])
def test_to_dict_reproduces_file_keys_and_order(name):
    content = json.loads((files("grbplateau.plateau.rjmcmc") / f"{name}.json").read_bytes())
    expected = {key: content[key] for key in ("laws", "phases", "flare_count")}
    assert json.dumps(load_default_priors(name).to_dict()) == json.dumps(expected)


def test_priors_can_be_pickled():
    assert pickle.loads(pickle.dumps(load_default_priors())) == load_default_priors()
