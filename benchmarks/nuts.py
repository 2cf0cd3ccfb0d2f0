"""Effective draws per second on Pantheon+, compared with plain NumPyro NUTS on the same network.

Usage: python benchmarks/nuts.py [ITERATIONS]
"""

import argparse
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.distributions import Normal
from numpyro.infer import MCMC, NUTS

import grbplateau as gp
from grbplateau.distances import Distances, Probe, read_probe
from grbplateau.distances.geometry import compute_hubble_law_modulus
from grbplateau.stats.convergence import compute_convergence_diagnostics

HIDDEN_UNIT_COUNT = 64


def measure_plain_nuts(probe: Probe, distances: Distances, iteration_count: int) -> float:
    """Sample all the network's weights with NUTS, and return the effective draws per second.

    The prior and the redshift grid are those of `distances`. The warm-up has `iteration_count`
    iterations too.
    """
    numpyro.enable_x64()
    whitening_matrix = probe.whiten(np.eye(len(probe.values)))
    whitened_data = whitening_matrix @ (probe.values - compute_hubble_law_modulus(probe.redshift))

    def sample_network(whitening: jax.Array) -> None:
        prior = Normal(0, distances.info["prior"])
        input_weights, biases, output_weights = numpyro.sample(
            "weights", prior.expand((3, HIDDEN_UNIT_COUNT))
        )
        offset = numpyro.sample("offset", prior)

        def evaluate_network(redshift: np.ndarray) -> jax.Array:
            return jax.nn.elu(redshift[:, None] * input_weights + biases) @ output_weights + offset

        numpyro.deterministic("curve", evaluate_network(distances.grid))
        whitened_model = whitening @ evaluate_network(probe.redshift)
        numpyro.sample("data", Normal(whitened_model), obs=whitened_data)

    mcmc = MCMC(
        NUTS(sample_network),
        num_warmup=iteration_count,
        num_samples=iteration_count,
        progress_bar=False,
    )
    start_time = time.perf_counter()
    mcmc.run(jax.random.key(0), jnp.array(whitening_matrix))
    curve_draws = np.array(mcmc.get_samples()["curve"])
    _, ess = compute_convergence_diagnostics(curve_draws[np.newaxis])
    return ess.min() / (time.perf_counter() - start_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iterations", type=int, nargs="?", default=100, help="of plain NUTS")
    options = parser.parse_args()
    probe = read_probe("pantheon+")

    start_time = time.perf_counter()
    distances = gp.fit_distances(probe)
    seconds = time.perf_counter() - start_time
    package_rate = distances.info["ess"] / seconds
    print(f"grbplateau: {seconds:.1f} s, {distances.info}, {package_rate:.1f} effective draws/s")

    plain_rate = measure_plain_nuts(probe, distances, options.iterations)
    print(f"plain NUTS: {plain_rate:.2f} effective draws/s; ratio {package_rate / plain_rate:.0f}")


if __name__ == "__main__":
    main()
