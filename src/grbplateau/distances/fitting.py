"""`fit_distances`: from a probe to a converged posterior over distance curves."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.special import logsumexp

from grbplateau.distances import geometry
from grbplateau.distances.covariance_files import CovarianceSource
from grbplateau.distances.gp import sample_gaussian_process
from grbplateau.distances.posterior import GRID_SIZE, Distances
from grbplateau.distances.probe_files import ProbeSource, read_probe
from grbplateau.distances.probes import CompressedData, Probe
from grbplateau.errors import ConvergenceError, InputError
from grbplateau.stats.convergence import MAX_R_HAT, compute_convergence_diagnostics
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Bools, Floats, Ints
from grbplateau.utils.validation import check_choice, to_integer, to_number

Method = Literal["bnn", "gp", "ann"]
METHODS: tuple[Method, ...] = get_args(Method)

_MIN_ESS = 400
_MAX_DIVERGING_FRACTION = 0.02
_CHAIN_COUNT = 4
_CHAIN_LENGTH_FACTORS = (1, 2, 4)
"""The multiples of `draws` that are tried in turn until the network converges."""
_DEFAULT_WIDTH = 64
_MIN_DRAW_COUNT = 20
_DRAWS_PER_ENSEMBLE_MEMBER = 10
"""Each member is trained separately, so the ensemble has this many times fewer curves."""
_MIN_PHYSICAL_FRACTION = 0.5


class _NetworkPosterior(NamedTuple):
    curves: Floats
    diverging: Bools
    diagnostics: dict[str, float]


def fit_distances(
    probe: ProbeSource,
    *,
    method: Method = "bnn",
    covariance: CovarianceSource | None = None,
    width: int | None = None,
    prior: float | None = None,
    draws: int = 500,
    published: bool = False,
    seed: Seed = 0,
) -> Distances:
    """Reconstruct distance as a function of redshift, without a cosmological model.

    Parameters
    ----------
    probe
        ``"ohd"`` (cosmic chronometers), ``"pantheon+"``, ``"union3"``, or a file or table of
        redshifts with H(z) or distance moduli and their errors; see `read_probe`.
    method
        ``"bnn"``, a Bayesian network; ``"gp"``, a Gaussian process, which is the fastest; or
        ``"ann"``, an ensemble of non-Bayesian networks.
    covariance
        The full covariance of a table's values, as an array or a text file.
    width
        The number of hidden units of either kind of network; 64 by default.
    prior
        The prior standard deviation of the Bayesian network's weights.
    draws
        The draws in each of four chains. The Bayesian network doubles this at most twice until it
        converges. The ensemble has a tenth as many members.
    published
        Follow Aurpa, Habib and Rani: use diagonal errors, and do not subtract the Hubble law from
        the distance moduli.
    seed
        An integer, a NumPy generator, or None for a random seed.

    Returns
    -------
    Distances
        Posterior draws of the curve, up to the probe's highest redshift.

    Raises
    ------
    ConvergenceError
        If the network's R-hat or effective sample size fails at any redshift, or if over 2% of its
        draws diverge.

    Examples
    --------
    >>> import grbplateau as gp
    >>> distances = gp.fit_distances("ohd", method="gp")
    >>> moduli = distances.distance_modulus([0.5, 1.0])
    >>> moduli.mean(axis=(0, 1)).round()
    array([42., 44.])
    """
    _check_method_options(method, width, prior)
    width = _DEFAULT_WIDTH if width is None else to_integer(width, "`width`", minimum=1)
    prior_sigma = None if prior is None else _to_prior_sigma(prior)
    draw_count = to_integer(draws, "`draws`", minimum=_MIN_DRAW_COUNT)
    seed = resolve_seed(seed)
    probe = read_probe(probe, covariance=covariance, published=published)

    observable = probe.get_smooth_observable()
    z_min = 0 if observable.is_defined_at_zero else probe.redshift.min()
    grid = geometry.make_redshift_grid(z_min, probe.redshift.max(), GRID_SIZE)
    # The Hubble law holds in every cosmology, and removes the modulus's singularity at z = 0.
    compute_baseline = np.zeros_like if probe.published else observable.compute_baseline
    compressed = probe.compress(probe.values - compute_baseline(probe.redshift))
    rng = create_rng(seed, "distances")
    info: dict[str, float] = {"published": probe.published, "seed": seed}
    diverging = None
    if method == "bnn":
        prior_sigma = prior_sigma or probe.default_prior_sigma
        curves, diverging, diagnostics = _sample_until_converged(
            probe, compressed, grid, rng, width=width, prior_sigma=prior_sigma, draws=draw_count
        )
        info.update(width=width, prior=prior_sigma, **diagnostics)
    else:
        curves = _sample_independent_curves(method, compressed, grid, rng, width, draw_count)
        curves = curves[_select_physical_draws(probe, curves)]

    interpolation = geometry.build_interpolation_matrix(grid, probe.redshift)
    predicted = curves.reshape(-1, len(grid)) @ interpolation.T + compute_baseline(probe.redshift)
    info["waic"] = _compute_waic(probe.pointwise_log_likelihood(predicted))
    return Distances(
        probe=probe.name,
        method=method,
        observable=observable,
        grid=grid,
        curves=curves + compute_baseline(grid),
        data=np.array([probe.redshift, probe.values, np.sqrt(np.diag(probe.covariance))]),
        info=info,
        diverging=diverging,
    )


def _check_method_options(method: Method, width: int | None, prior: float | None) -> None:
    check_choice(method, METHODS, "`method`")
    if method != "bnn" and prior is not None:
        raise InputError(f"`prior` applies only to the method bnn, got {method}")
    if method == "gp" and width is not None:
        raise InputError(f"`width` applies only to the methods bnn and ann, got {method}")


def _to_prior_sigma(prior: float) -> float:
    prior_sigma = to_number(prior, "`prior`")
    if not 0 < prior_sigma < math.inf:
        raise InputError(f"`prior` must be positive and finite, got {prior}")
    return prior_sigma


def _sample_independent_curves(
    method: Method,
    compressed: CompressedData,
    grid: Floats,
    rng: np.random.Generator,
    width: int,
    draw_count: int,
) -> Floats:
    """Sample the Gaussian process or the ensemble, and arrange the curves as chains."""
    if method == "gp":
        curves = sample_gaussian_process(
            compressed, grid, rng, draw_count=_CHAIN_COUNT * draw_count
        )
    else:
        from grbplateau.distances.ann import sample_ensemble

        member_count = _CHAIN_COUNT * (draw_count // _DRAWS_PER_ENSEMBLE_MEMBER)
        curves = sample_ensemble(compressed, grid, rng, width=width, member_count=member_count)
    return curves.reshape(_CHAIN_COUNT, -1, len(grid))


def _sample_until_converged(
    probe: Probe,
    compressed: CompressedData,
    grid: Floats,
    rng: np.random.Generator,
    *,
    width: int,
    prior_sigma: float,
    draws: int,
) -> _NetworkPosterior:
    """Sample the Bayesian network with longer and longer chains until its diagnostics pass."""
    from grbplateau.distances.bnn import sample_network

    for length_factor in _CHAIN_LENGTH_FACTORS:
        curves, diverging = sample_network(
            compressed,
            grid,
            rng,
            width=width,
            prior_sigma=prior_sigma,
            chain_count=_CHAIN_COUNT,
            draw_count=length_factor * draws,
        )
        physical_draws = _select_physical_draws(probe, curves)
        # The diagnostics are of the curve, since the weights are not identifiable.
        r_hats, sample_sizes = compute_convergence_diagnostics(curves[physical_draws])
        r_hat = r_hats.max()
        ess = sample_sizes.min()
        divergence_count = int(diverging.sum())
        if r_hat <= MAX_R_HAT and ess >= _MIN_ESS and diverging.mean() <= _MAX_DIVERGING_FRACTION:
            diagnostics = {"r_hat": r_hat, "ess": ess, "divergences": divergence_count}
            return _NetworkPosterior(curves[physical_draws], diverging[physical_draws], diagnostics)
    raise ConvergenceError(
        f"{probe.name}: the network did not converge (R-hat {r_hat:.3f}, {ess:.0f} effective draws, "
        f"{divergence_count} divergences); try more `draws` or a smaller `prior`"
    )


def _select_physical_draws(probe: Probe, curves: Floats) -> tuple[Ints, Ints]:
    """Index the draws whose H(z) stays positive, taking the same number from each chain."""
    if probe.get_smooth_observable().is_positive:
        is_physical = (curves > 0).all(axis=-1)
    else:
        is_physical = np.ones(curves.shape[:-1], dtype=bool)
    if is_physical.mean() < _MIN_PHYSICAL_FRACTION:
        raise InputError(
            f"{probe.name}: H(z) is positive in only {is_physical.mean():.0%} of the reconstructed "
            f"curves, and must be in at least {_MIN_PHYSICAL_FRACTION:.0%}; the data constrain it too weakly"
        )
    draw_count = is_physical.sum(axis=1).min()
    draw_indices = np.argsort(~is_physical, axis=1, kind="stable")[:, :draw_count]
    return np.arange(len(curves))[:, None], draw_indices


def _compute_waic(log_likelihood: Floats) -> float:
    """Compute the widely applicable information criterion from shape (draws, N); lower is better."""
    log_predictive_density = logsumexp(log_likelihood, axis=0) - np.log(len(log_likelihood))
    return float(-2 * np.sum(log_predictive_density - log_likelihood.var(axis=0, ddof=1)))
