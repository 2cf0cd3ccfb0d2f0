"""The likelihood's treatment of the flux limit, outliers and evolution, and the resulting priors."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from grbplateau.core.lightcurve import FLUX_UNIT
from grbplateau.core.ranges import MAX_FLUX_THRESHOLD
from grbplateau.errors import InputError
from grbplateau.relations.sample import Sample
from grbplateau.relations.sample_selection import ExclusionReason
from grbplateau.utils.option_types import FluxLimitOption
from grbplateau.utils.units import to_float
from grbplateau.utils.validation import check_boolean, check_choice

FluxLimit = float | Literal["soft", "auto"] | None
"""A sharp limit in erg/cm2/s, a fitted limit, a sharp limit at the faint edge, or no limit."""
EvolutionMode = Literal["flexible", "free", "none", "efron-petrosian"]

TREND_POLYNOMIAL_RMS_DEX = {"bend_2": 0.2, "bend_3": 0.1, "bend_4": 0.05}
"""The prior rms of the redshift trend's departure from a power law, for polynomials of degree 2 to 4.
With a trigger on the peak flux, the quadratic term of the 2D relation is about 0.15 dex."""

_AUTO_LIMIT_MARGIN_DEX = 1e-9
"""Keeps the automatic limit below the faintest flux if the two faintest are equal."""


class NormalPrior(NamedTuple):
    """The normal prior of one parameter.

    Attributes
    ----------
    center, sigma
        Its mean and standard deviation.
    posterior_scale
        A rough posterior standard deviation, which scales the optimizer's and sampler's steps.
    """

    center: float
    sigma: float
    posterior_scale: float


@dataclass(frozen=True, kw_only=True)
class LikelihoodConfig:
    """The validated options of `fit_relation` that define the likelihood. See `from_options`."""

    flux_limit: FluxLimit
    evolution: EvolutionMode
    outliers: bool
    published: bool

    @classmethod
    def from_options(
        cls,
        flux_limit: FluxLimitOption = "soft",
        evolution: EvolutionMode | None = None,
        outliers: bool = True,
        published: bool = False,
    ) -> Self:
        """Validate the options of `fit_relation`.

        Parameters
        ----------
        flux_limit, evolution, outliers, published
            As for `fit_relation`. The published recipe has no flux limit and no outliers, and by
            default no evolution.

        Returns
        -------
        LikelihoodConfig
            With the defaults resolved, except for an ``auto`` flux limit.
        """
        check_boolean(outliers, "outliers")
        check_boolean(published, "published")
        if evolution is None:
            evolution = "none" if published else "flexible"
        check_choice(evolution, get_args(EvolutionMode), "`evolution`")
        parsed_limit = _parse_flux_limit(flux_limit)
        return cls(
            flux_limit=None if published else parsed_limit,
            evolution=evolution,
            outliers=bool(outliers and not published),
            published=bool(published),
        )

    @property
    def log_sharp_limit(self) -> float | None:
        """log10 of a sharp flux limit in erg/cm2/s. For ``auto``, call `resolve_flux_limit` first."""
        return float(np.log10(self.flux_limit)) if isinstance(self.flux_limit, float) else None

    def resolve_flux_limit(self, sample: Sample) -> tuple[Self, Sample]:
        """Replace an ``auto`` flux limit by a number, and exclude the bursts below a sharp limit.

        In log flux, the automatic limit is as far below the faintest burst as the next is above it.

        Parameters
        ----------
        sample
            The bursts that pass the cuts.

        Returns
        -------
        config : LikelihoodConfig
            With a `flux_limit` that is not ``auto``.
        sample : Sample
            The bursts at or above any sharp limit.
        """
        if self.flux_limit == "auto":
            faintest, second_faintest = np.sort(sample.check_fittable().observed[0])[:2]
            log_limit = 2 * faintest - second_faintest - _AUTO_LIMIT_MARGIN_DEX
            return replace(self, flux_limit=float(10**log_limit)), sample
        if self.log_sharp_limit is None:
            return self, sample
        is_above_limit = sample.observed[0] >= self.log_sharp_limit
        return self, sample.select(is_above_limit, ExclusionReason.BELOW_FLUX_LIMIT)

    def build_priors(self, sample: Sample) -> dict[str, NormalPrior]:
        """Build the prior of every fitted parameter.

        The intercept is parameterized by ``level``: the observed response at the sample's mean
        predictors. No prior therefore favours a distance scale.

        Parameters
        ----------
        sample
            Sets the centres of ``level`` and ``limit``, and the posterior scales.

        Returns
        -------
        dict
            Priors by parameter name, in the order of a parameter vector. The parameters that enter
            the posterior nonlinearly come first, and end with ``level``.
        """
        response = sample.observed[0]
        unit_error = 1 / np.sqrt(len(sample))  # The standard error of a mean, for unit scatter.
        priors = {"log_sigma_int": NormalPrior(np.log(0.4), 1.0, unit_error)}
        level_offset = 0.0
        level_sigma = 1.0
        if self.flux_limit == "soft":
            priors["limit"] = NormalPrior(float(np.quantile(response, 0.1)) - 0.15, 0.8, 0.3)
            priors["log_limit_width"] = NormalPrior(np.log(0.32), 0.7, 0.3)
            priors["limit_slope"] = NormalPrior(0, 0.25, 0.15)
            # With a fitted limit, ever fainter and wider populations fit almost equally well. But
            # about half of Swift's afterglows show a plateau, so a sample is not just a bright tail.
            level_offset = 0.1
            level_sigma = 0.25
        if self.outliers:
            priors["logit_outliers"] = NormalPrior(np.log(0.03), 1.0, 0.6)
        priors["level"] = NormalPrior(
            center=float(response.mean()) - level_offset,
            sigma=np.hypot(level_sigma, unit_error),
            posterior_scale=0.5 * unit_error,
        )
        for slope_name in sample.relation.predictors:
            priors[slope_name] = NormalPrior(0, 3.0, 0.7 * unit_error)
        if self.evolution != "none":
            priors["k"] = NormalPrior(0, 3.0, min(3 * unit_error, 2))
        if self.evolution == "flexible":
            for name, rms_dex in TREND_POLYNOMIAL_RMS_DEX.items():
                priors[name] = NormalPrior(0, rms_dex, min(rms_dex, 0.5 * unit_error))
            if not any(predictor.triggers for predictor in sample.relation.predictors.values()):
                priors["skew"] = NormalPrior(0.2, 0.3, 0.15)
                priors["scatter_slope"] = NormalPrior(0, 1.0, 0.4)
        return priors


def _parse_flux_limit(flux_limit: FluxLimitOption) -> FluxLimit:
    """Convert the ``flux_limit`` argument to a mode, a flux in erg/cm2/s, or None."""
    if flux_limit is None:
        return None
    if isinstance(flux_limit, str):
        match flux_limit.strip().lower():
            case "none":
                return None
            case "soft":
                return "soft"
            case "auto":
                return "auto"
        try:
            flux = float(flux_limit)
        except ValueError as error:
            raise InputError(
                f"`flux_limit` must be a number in erg/cm2/s, soft, auto or none, got {flux_limit!r}"
            ) from error
    else:
        flux = to_float(flux_limit, FLUX_UNIT, "`flux_limit`")
    if not 0 < flux < MAX_FLUX_THRESHOLD:
        raise InputError(
            f"`flux_limit` must be between 0 and {MAX_FLUX_THRESHOLD:g} erg/cm2/s, got {flux:g}"
        )
    return flux
