"""`fit_cosmology`: a cosmology from bursts, from external probes, or from both."""

from collections.abc import Sequence
from dataclasses import replace

from grbplateau.cosmology.external_probes import ExternalProbes
from grbplateau.cosmology.importance_reweighting import estimate_burst_effects
from grbplateau.cosmology.joint_fit import HubbleDiagramMaker, JointFit, choose_default_relation
from grbplateau.cosmology.models import MODELS
from grbplateau.cosmology.result import CosmologyFit
from grbplateau.distances import (
    Distances,
    DistanceSource,
    ProbeSource,
    read_probe,
    resolve_distances,
)
from grbplateau.distances.probe_files import recover_source_probe
from grbplateau.distances.probes import check_probes_independent
from grbplateau.errors import InputError
from grbplateau.io import CatalogSource, read_catalog
from grbplateau.relations import Cuts, Relation
from grbplateau.relations.declarations import DAINOTTI_2D, choose_relation
from grbplateau.relations.fitting import summarize_posterior
from grbplateau.relations.likelihood_config import EvolutionMode, LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.stats.pcn_sampler import PosteriorSamples, sample_posterior
from grbplateau.utils.option_types import FluxLimitOption
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice, check_type, to_integer

_PROBES_ONLY_ESS_FACTOR = 6
"""A fit without bursts is fast, so its target effective sample size is larger by this factor."""


def fit_cosmology(
    catalog: CatalogSource | None,
    *,
    dim: int | None = None,
    relation: str | Relation | None = None,
    model: str = "flat-lcdm",
    calibrate: DistanceSource | None = None,
    probe: ProbeSource | Sequence[ProbeSource] | None = None,
    cuts: Cuts | None = None,
    flux_limit: FluxLimitOption = "soft",
    evolution: EvolutionMode | None = None,
    outliers: bool = True,
    published: bool = False,
    ess: int = 1500,
    seed: Seed = 0,
) -> CosmologyFit:
    """Fit a cosmology together with a relation, to bursts and any external probes.

    Bursts are weak distance indicators: `CosmologyFit.statement` reports what they constrain.

    Parameters
    ----------
    catalog
        A `Catalog`, or anything else that `read_catalog` accepts; or None for the probes alone.
    dim, relation
        As for `fit_relation`. The default is the 3D relation if most bursts have a peak flux; if
        that gives no Hubble diagram, the diagram is from the 2D relation.
    model
        ``"flat-lcdm"``, ``"curved-lcdm"``, ``"wcdm"`` or ``"w0wacdm"``.
    calibrate
        Distances, as for `fit_relation`. The bursts within their redshift range then calibrate the
        relation, and only the others measure the cosmology. By default all bursts do both.
    probe
        Anything that `read_probe` accepts, or a list of those. No probe may share data with
        another or with the calibrator.
    cuts, flux_limit, evolution, outliers, published, ess, seed
        As for `fit_relation`. With a simpler model than the default, a real catalogue can give a
        precise but biased ``omega_m``.

    Returns
    -------
    CosmologyFit
        The posterior. A parameter that is not measured has intervals, but no value or error.

    Examples
    --------
    >>> import grbplateau as gp
    >>> from grbplateau.simulation import simulate_catalog
    >>> fit = gp.fit_cosmology(simulate_catalog(30), ess=200)
    >>> fit.statement()
    'omega_m is not constrained: the data allow all of its flat prior on 0 to 1'
    >>> len(fit.relation.sample)
    30
    """
    seed = resolve_seed(seed)
    ess = to_integer(ess, "ess", minimum=1)
    model = check_type(model, str, "`model`").lower()
    check_choice(model, MODELS, "`model`")
    requested_relation = choose_relation(relation, dim)
    config = LikelihoodConfig.from_options(flux_limit, evolution, outliers, published)
    external_probes = _read_external_probes(model, probe)
    if catalog is None:
        if not external_probes.probes:
            raise InputError("a fit without a catalogue needs a `probe`")
        if calibrate is not None:
            raise InputError("`calibrate` needs a catalogue")
        return _fit_probes(external_probes, ess, seed)

    bursts = read_catalog(catalog)
    relation = requested_relation or choose_default_relation(bursts, cuts)
    make_sample(
        bursts, relation, cuts
    ).check_fittable()  # Fail early: fitting distances can be slow.
    joint_fit = JointFit(
        catalog=bursts,
        relation=relation,
        cuts=cuts,
        config=config,
        external_probes=external_probes,
        calibrator=_resolve_calibrator(calibrate, external_probes, seed),
        ess=ess,
        seed=seed,
    )
    can_fall_back = requested_relation is None and relation is not DAINOTTI_2D
    return _summarize_joint_fit(joint_fit, fallback_relation=DAINOTTI_2D if can_fall_back else None)


def _read_external_probes(
    model: str, probe: ProbeSource | Sequence[ProbeSource] | None
) -> ExternalProbes:
    """Read the ``probe`` argument, and check that no two probes share data."""
    sources: Sequence[ProbeSource]
    if probe is None:
        sources = []
    elif isinstance(probe, list | tuple):
        sources = probe
    else:
        sources = [probe]
    probes = [read_probe(source) for source in sources]
    check_probes_independent(probes)
    return ExternalProbes(model, probes)


def _resolve_calibrator(
    calibrate: DistanceSource | None, external_probes: ExternalProbes, seed: int
) -> Distances | None:
    """Resolve the ``calibrate`` argument, and check that it shares no data with a probe."""
    if calibrate is None:
        return None
    calibrator = resolve_distances(calibrate, seed=seed)
    if source_probe := recover_source_probe(calibrator):
        check_probes_independent([source_probe, *external_probes.probes])
    return calibrator


def _fit_probes(external_probes: ExternalProbes, ess: int, seed: int) -> CosmologyFit:
    """Fit the cosmology without bursts."""
    posterior = sample_posterior(
        external_probes.log_posterior,
        external_probes.start,
        external_probes.scale,
        create_rng(seed, "probes"),
        ess=_PROBES_ONLY_ESS_FACTOR * ess,
    )
    return _summarize_cosmology(external_probes, posterior, posterior.points)


def _summarize_joint_fit(
    joint_fit: JointFit, *, fallback_relation: Relation | None
) -> CosmologyFit:
    """Sample the joint posterior, and compare it with that of the external probes alone."""
    model = joint_fit.model
    posterior = joint_fit.posterior
    external_probes = joint_fit.external_probes
    relation_fit = summarize_posterior(
        model, posterior, distances=external_probes.model, method="joint"
    )
    without_bursts = None
    effects = {}
    if external_probes.probes:
        without_bursts = _fit_probes(external_probes, joint_fit.ess, joint_fit.seed)
        effects = estimate_burst_effects(model, posterior, external_probes, without_bursts.draws)
    cosmology_points = posterior.points[:, len(model.likelihood.priors) :]
    fit = _summarize_cosmology(external_probes, posterior, cosmology_points)
    return replace(
        fit,
        draws={**fit.draws, **relation_fit.draws},
        relation=relation_fit,
        without_bursts=without_bursts,
        burst_effects=effects,
        calibrator="" if joint_fit.calibrator is None else joint_fit.calibrator.probe,
        n_calibrating=int(joint_fit.distance_model.is_calibrating.sum()),
        diagram_maker=HubbleDiagramMaker(joint_fit, fallback_relation),
    )


def _summarize_cosmology(
    external_probes: ExternalProbes, posterior: PosteriorSamples, cosmology_points: Floats
) -> CosmologyFit:
    """Build the cosmology's part of the result, from its columns of the posterior's points."""
    parameters = external_probes.to_parameters(cosmology_points)
    chain_shape = posterior.log_density.shape
    return CosmologyFit(
        model=external_probes.model,
        draws={name: values.reshape(chain_shape) for name, values in parameters.items()},
        log_posterior=posterior.log_density,
        r_hat=posterior.r_hat,
        ess=posterior.ess,
        probes=tuple(probe.name for probe in external_probes.probes),
    )
