"""The result of fitting a relation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import override

import numpy as np
from astropy.table import Table

from grbplateau.core.fit_status import FitStatus
from grbplateau.distances.geometry import MAG_PER_DEX
from grbplateau.relations.declarations import Relation
from grbplateau.relations.goodness_of_fit import PoorFitCause
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import Sample
from grbplateau.stats.estimates import Estimate, Row, flatten_estimates, format_estimates
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import Floats

COEFFICIENTS = ("a", "b", "c0", "sigma_int", "k")
"""The coefficients that every row of the relations table has."""
_SELECTION_PARAMETERS = ("limit", "limit_width", "limit_slope", "outlier_share")
_MIN_OUTLIER_PROBABILITY = 0.5


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class RelationFit(TabularResult):
    """The posterior of a relation, such as log La = c0 + a log T* + b log Lpeak + k log(1 + z).

    Attributes
    ----------
    sample
        The bursts that were fitted, with the names of the excluded ones by reason.
    likelihood_config
        The treatment of the flux limit, outliers and evolution.
    distances, method
        The name of the probe or cosmology, and the method that reconstructed its distances.
    draws
        Draws of the slopes, ``c0``, the intrinsic scatter ``sigma_int`` and ``k``, each of shape
        (chain_count, draw_count).
    nuisances
        Draws of the parameters of the flux limit, the outliers and the trend's curvature.
    log_posterior
        The log posterior density of the draws, up to a constant.
    bursts
        Each burst's rest-frame variables, residual and outlier probability.
    reason, poor_fit_cause
        Why the relation does not describe the sample, as text and as an enum. Empty and None if it
        does.
    aic, bic
        Akaike and Bayesian information criteria. They compare only fits of the same bursts.
    r_hat, ess
        The largest R-hat and the smallest effective sample size among the monitored parameters.
    """

    sample: Sample
    likelihood_config: LikelihoodConfig
    distances: str
    method: str
    draws: Mapping[str, Floats]
    nuisances: Mapping[str, Floats]
    log_posterior: Floats
    bursts: Table
    reason: str
    poor_fit_cause: PoorFitCause | None = None
    aic: float
    bic: float
    r_hat: float
    ess: float

    @property
    def relation(self) -> Relation:
        """The relation's declaration."""
        return self.sample.relation

    @property
    def dim(self) -> int:
        """The number of its variables."""
        return self.relation.dim

    @property
    def status(self) -> FitStatus:
        """``ok``, or ``poor_fit`` if the relation does not describe the sample."""
        return FitStatus.POOR_FIT if self.reason else FitStatus.OK

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Each coefficient's median and intervals."""
        return {name: Estimate.from_draws(draws.ravel()) for name, draws in self.draws.items()}

    @property
    def selection(self) -> dict[str, Estimate]:
        """The estimates of the soft flux limit and of the outlier fraction, where fitted."""
        return {
            name: Estimate.from_draws(self.nuisances[name].ravel())
            for name in _SELECTION_PARAMETERS
            if name in self.nuisances
        }

    @property
    def outliers(self) -> list[str]:
        """The names of the bursts whose outlier probability exceeds 0.5."""
        is_outlier = self.bursts["outlier_probability"] > _MIN_OUTLIER_PROBABILITY
        return list(self.sample.name[is_outlier].tolist())

    @property
    def scatter_mag(self) -> float:
        """The scatter as an error in distance modulus: the median of 2.5 sigma_int / |1 - b|."""
        distance_coefficient = np.abs(self.relation.compute_distance_coefficient(self.draws))
        scatter = MAG_PER_DEX * self.draws["sigma_int"] / np.maximum(distance_coefficient, 1e-300)
        return float(np.median(scatter))

    def statement(self) -> str:
        """Summarize the fit in one sentence.

        Returns
        -------
        str
            The coefficients with their errors; or, for a poor fit, its reason and no numbers.
        """
        subject = f"{self.relation.name} relation of {len(self.sample)} bursts on {self.distances}"
        if self.status is FitStatus.POOR_FIT:
            return f"{subject}: not measured, since the fit is poor: {self.reason}"
        return f"{subject}: {format_estimates(self.estimates, 2)}"

    def to_row(self) -> Row:
        """Convert the fit to one row of the relations table.

        Returns
        -------
        dict
            Cells by column name. A parameter that is not fitted is NaN.
        """
        coefficients = dict.fromkeys(COEFFICIENTS, Estimate()) | self.estimates
        selection = dict.fromkeys(_SELECTION_PARAMETERS, Estimate()) | self.selection
        log_limit = self.likelihood_config.log_sharp_limit
        return {
            "sample": self.sample.label,
            "distances": self.distances,
            "method": self.method,
            "relation": self.relation.name,
            "dim": self.dim,
            "n": len(self.sample),
            "status": self.status.value,
            "reason": self.reason,
            **flatten_estimates(coefficients),
            **flatten_estimates(selection),
            "outliers": ", ".join(self.outliers),
            "scatter_mag": self.scatter_mag,
            "log_flux_limit": np.nan if log_limit is None else log_limit,
            "evolution": self.likelihood_config.evolution,
            "aic": self.aic,
            "bic": self.bic,
            "r_hat": self.r_hat,
            "ess": self.ess,
        }

    @override
    def to_table(self) -> Table:
        return Table([self.to_row()])

    @override
    def _format_summary(self) -> str:
        return f"{self.sample.label}, {self.statement()}"
