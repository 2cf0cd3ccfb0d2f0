"""`fit_relation`: the calibration of a relation on given distances."""

from dataclasses import replace

import numpy as np
from astropy.table import Table

from grbplateau.distances import Distances, DistanceSource, resolve_distances
from grbplateau.errors import InputError
from grbplateau.io import CatalogSource, read_catalog
from grbplateau.relations.cuts import Cuts
from grbplateau.relations.declarations import DAINOTTI_2D, LOG_LA, Relation, choose_relation
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.efron_petrosian import (
    FixedEvolutionPrior,
    compute_limits,
    estimate_evolutions,
    to_evolution_prior,
)
from grbplateau.relations.goodness_of_fit import detect_poor_fit
from grbplateau.relations.joint_model import JointDraws, JointModel
from grbplateau.relations.likelihood import RelationLikelihood
from grbplateau.relations.likelihood_config import EvolutionMode, LikelihoodConfig
from grbplateau.relations.predictor_population import fit_predictor_population
from grbplateau.relations.result import RelationFit
from grbplateau.relations.sample import Sample, make_sample
from grbplateau.stats.pcn_sampler import PosteriorSamples
from grbplateau.utils.option_types import FluxLimitOption
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import to_integer

_OUTLIER_EVALUATION_COUNT = 200_000
"""The number of draws times bursts over which outlier probabilities are averaged."""
_MIN_OUTLIER_DRAW_COUNT = 4


def fit_relation(
    catalog: CatalogSource,
    distances: DistanceSource,
    *,
    dim: int | None = None,
    relation: str | Relation | None = None,
    cuts: Cuts | None = None,
    flux_limit: FluxLimitOption = "soft",
    evolution: EvolutionMode | None = None,
    outliers: bool = True,
    published: bool = False,
    ess: int = 1000,
    seed: Seed = 0,
) -> RelationFit:
    """Fit a relation, such as log La = c0 + a log T* + k log(1 + z), on given distances.

    Bursts outside the distances' redshift range are excluded and counted.

    Parameters
    ----------
    catalog
        A `Catalog`, or anything else that `read_catalog` accepts.
    distances
        A `Distances`, an astropy cosmology or its name, a probe's name, or a file.
    dim
        2 (the default) or 3, for the Dainotti relation without or with the peak luminosity.
    relation
        In place of `dim`: ``"amati"``, or a `Relation`.
    cuts
        The sample selection. By default, the ``ok`` bursts that are not known to be short.
    flux_limit
        ``"soft"`` fits the probability that a faint burst enters the sample. A number in erg/cm2/s
        or a quantity is a sharp limit, and ``"auto"`` is a sharp limit at the sample's faint edge.
        None or ``"none"`` assumes a complete sample.
    evolution
        ``"flexible"``, the default, fits a term k log(1 + z) and polynomial departures from it.
        ``"free"`` fits only k, ``"efron-petrosian"`` takes the prior of k from that test, and
        ``"none"`` omits the term.
    outliers
        Fit a second, wider component for the few bursts of another population.
    published
        Use the likelihood and priors of Aurpa, Habib and Rani (Eqs. 7, 9, 10 and Table 4).
    ess
        The target effective sample size.
    seed
        An integer, a numpy Generator, or None for a random seed.

    Returns
    -------
    RelationFit
        The posterior. Its estimates are measurements only if its ``status`` is ``ok``.

    Examples
    --------
    >>> import grbplateau as gp
    >>> from grbplateau.simulation import simulate_catalog
    >>> catalog = simulate_catalog(100)  # The true slope a is -0.85.
    >>> fit = gp.fit_relation(catalog, "Planck18", dim=3, ess=200)
    >>> list(fit.estimates)
    ['a', 'b', 'c0', 'sigma_int', 'k']
    >>> -1.2 < fit.estimates["a"].value < -0.5
    True
    """
    seed = resolve_seed(seed)
    ess = to_integer(ess, "ess", minimum=1)
    relation = choose_relation(relation, dim) or DAINOTTI_2D
    config = LikelihoodConfig.from_options(flux_limit, evolution, outliers, published)
    config, sample = config.resolve_flux_limit(make_sample(read_catalog(catalog), relation, cuts))
    sample.check_fittable()  # Fail early, since fitting the distances can be slow.
    return fit_sample(sample, config, resolve_distances(distances, seed=seed), ess=ess, seed=seed)


def fit_sample(
    sample: Sample,
    config: LikelihoodConfig,
    distances: Distances,
    *,
    ess: int = 1000,
    seed: int = 0,
) -> RelationFit:
    """Fit a relation to a sample that is already selected.

    Parameters
    ----------
    sample, config
        From `LikelihoodConfig.resolve_flux_limit`.
    distances
        The posterior of distance curves. Bursts outside its range are excluded.
    ess, seed
        The target effective sample size, and the run's seed.

    Returns
    -------
    RelationFit
        As from `fit_relation`.
    """
    range_reason = f"outside the distances' redshifts (to {distances.z_max:.3g})"
    sample = sample.select(distances.is_in_range(sample.redshift), range_reason).check_fittable()
    modes = DistanceModes.from_distances(distances, sample.redshift)
    if config.published:
        sample = _add_independent_distance_errors(sample, modes)
        modes = DistanceModes.from_log_area(modes.log_area)
    likelihood = build_likelihood(sample, config, modes.log_area, modes.log_area_err)
    evolution_prior = None
    if config.evolution == "efron-petrosian":
        estimates = estimate_evolutions(sample, modes.log_area, compute_limits(sample, config))
        evolution_prior = FixedEvolutionPrior(to_evolution_prior(estimates))
    model = JointModel(likelihood, modes, evolution_prior)
    posterior = model.sample_posterior(create_rng(seed, "relation", sample.relation.name), ess)
    return summarize_posterior(model, posterior, distances=distances.probe, method=distances.method)


def _add_independent_distance_errors(sample: Sample, modes: DistanceModes) -> Sample:
    """Apply Eq. 7 of Aurpa, Habib and Rani, in which all errors are independent."""
    area_powers = [variable.area_power for variable in sample.relation.variables]
    log_area_error = np.hypot(np.linalg.norm(modes.modes, axis=0), modes.log_area_err)
    error = np.hypot(sample.error, np.outer(area_powers, log_area_error))
    return replace(sample, error=error, covariance=np.zeros(len(sample)))


def build_likelihood(
    sample: Sample,
    config: LikelihoodConfig,
    log_area: Floats,
    log_area_err: Floats | float = 0.0,
) -> RelationLikelihood:
    """Build a sample's likelihood, and fit the population of its first predictor.

    Parameters
    ----------
    sample, config
        From `LikelihoodConfig.resolve_flux_limit`.
    log_area, log_area_err
        The reference log10(4 pi dL^2 / cm2) and its independent error, shape (burst_count,).

    Returns
    -------
    RelationLikelihood
        With its `population` set, if it has one.
    """
    relation = sample.relation
    if config.published and (relation.response != LOG_LA or "a" not in relation.predictors):
        raise InputError(
            f"published applies only to the Dainotti relations, got the {relation.name} relation"
        )
    likelihood = RelationLikelihood(sample, config, log_area, log_area_err)
    return replace(likelihood, population=fit_predictor_population(likelihood))


def summarize_posterior(
    model: JointModel, posterior: PosteriorSamples, *, distances: str, method: str
) -> RelationFit:
    """Extract the relation's part of a joint posterior, and test its goodness of fit.

    Parameters
    ----------
    model, posterior
        The model and its draws.
    distances, method
        The labels of the distances and of their reconstruction.

    Returns
    -------
    RelationFit
        Residuals and tests are evaluated at the posterior mean, and AIC and BIC at the mode.
    """
    likelihood = model.likelihood
    sample = likelihood.sample
    coefficient_names = [*sample.relation.predictors, "c0", "sigma_int", "k"]
    coefficient_draws: dict[str, Floats] = {}
    nuisance_draws: dict[str, Floats] = {}
    for name, values in model.compute_coefficients(posterior.points).items():
        destination = coefficient_draws if name in coefficient_names else nuisance_draws
        destination[name] = values.reshape(posterior.log_density.shape)

    mean_draw = model.unpack_points(posterior.points.mean(axis=0, keepdims=True))
    poor_fit = None
    if not likelihood.config.published:
        poor_fit = detect_poor_fit(likelihood, mean_draw.parameters, mean_draw.shift)
    mode_log_likelihood = model.log_likelihood(posterior.mode[None])[0]
    parameter_count = len(likelihood.priors)
    return RelationFit(
        sample=sample,
        likelihood_config=likelihood.config,
        distances=distances,
        method=method,
        draws=coefficient_draws,
        nuisances=nuisance_draws,
        log_posterior=posterior.log_density,
        bursts=_build_burst_table(model, posterior, mean_draw),
        reason=poor_fit.description if poor_fit else "",
        poor_fit_cause=poor_fit.cause if poor_fit else None,
        aic=2 * parameter_count - 2 * mode_log_likelihood,
        bic=parameter_count * np.log(len(sample)) - 2 * mode_log_likelihood,
        r_hat=posterior.r_hat,
        ess=posterior.ess,
    )


def _build_burst_table(
    model: JointModel, posterior: PosteriorSamples, mean_draw: JointDraws
) -> Table:
    """Tabulate each burst's rest-frame variables, residual and outlier probability."""
    likelihood = model.likelihood
    sample = likelihood.sample
    shift = mean_draw.shift
    log_area = likelihood.log_area + (shift.amplitudes @ shift.basis)[0] + mean_draw.mean_shift
    rest_values = sample.to_rest_frame(log_area)
    table = Table({"name": sample.name, "redshift": sample.redshift})
    # The first predictor precedes the response, as x precedes y.
    for index in (1, 0, *range(2, sample.relation.dim)):
        name = sample.relation.variables[index].name
        table[name] = rest_values[index]
        table[f"{name}_err"] = sample.error[index]

    # The tabulated residual ignores the predictor's population, the outliers and the flux limit.
    inlier_parameters = dict(mean_draw.parameters)
    inlier_parameters.pop("logit_outliers", None)
    residuals = replace(likelihood, population=None).compute_residuals(inlier_parameters, shift)
    residuals = replace(residuals, limit_margin=None)
    table["evolution"] = likelihood.compute_redshift_trend(mean_draw.parameters)[0]
    table["residual"] = residuals.residual[0]
    table["residual_err"] = np.sqrt(residuals.compute_moments().variance[0])

    draw_count = max(_MIN_OUTLIER_DRAW_COUNT, _OUTLIER_EVALUATION_COUNT // len(sample))
    draws = model.unpack_points(posterior.thin(draw_count))
    table["outlier_probability"] = likelihood.compute_outlier_probability(
        draws.parameters, draws.shift
    )
    return sample.annotate_absorbed(table)
