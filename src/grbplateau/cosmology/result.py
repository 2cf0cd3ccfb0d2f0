"""The result of fitting a cosmology, with a classification of what the data constrain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import override

import numpy as np
from astropy.table import Table

from grbplateau.core.fit_status import FitStatus
from grbplateau.cosmology.hubble_diagram import HubbleDiagram
from grbplateau.cosmology.importance_reweighting import BurstEffect
from grbplateau.cosmology.models import PRIORS
from grbplateau.errors import InputError
from grbplateau.relations import RelationFit
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice

_MAX_EDGE_DENSITY_RATIO = np.exp(-2)
"""The ratio of a normal density at two sigma to its peak."""
_BINS_PER_SIGMA = 3
_MIN_BIN_COUNT = 12
_MAX_BIN_COUNT = 10_000
_RELATION_METADATA = (
    "relation",
    "dim",
    "n",
    "evolution",
    "log_flux_limit",
    "scatter_mag",
    "reason",
    "outliers",
)


class Constraint(StrEnum):
    """The ``constraint`` column: how the posterior constrains a parameter."""

    MEASURED = "measured"
    """Both edges of the flat prior are disfavoured."""
    PRIOR = "prior"
    """Neither edge is disfavoured."""
    LOWER_EDGE = "lower edge"
    UPPER_EDGE = "upper edge"
    POOR_FIT = "poor fit"
    """The relation does not describe the bursts."""


def classify_constraint(draws: Floats, low: float, high: float) -> Constraint:
    """Classify a posterior by its density at the edges of its flat prior.

    Parameters
    ----------
    draws
        Posterior draws of one parameter, shape (draw_count,).
    low, high
        The bounds of its prior.

    Returns
    -------
    Constraint
        ``MEASURED`` if the density is at most e^-2 of its peak at both bounds.
    """
    error = Estimate.from_draws(draws).err
    bin_count = _BINS_PER_SIGMA * (high - low) / error if error > 0 else _MAX_BIN_COUNT
    bin_count = int(np.clip(bin_count, _MIN_BIN_COUNT, _MAX_BIN_COUNT))
    counts, _ = np.histogram(draws, bin_count, (low, high))
    threshold = _MAX_EDGE_DENSITY_RATIO * counts.max()
    is_lower_edge_allowed = counts[0] > threshold
    is_upper_edge_allowed = counts[-1] > threshold
    if is_lower_edge_allowed and is_upper_edge_allowed:
        return Constraint.PRIOR
    if is_lower_edge_allowed:
        return Constraint.LOWER_EDGE
    if is_upper_edge_allowed:
        return Constraint.UPPER_EDGE
    return Constraint.MEASURED


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CosmologyFit(TabularResult):
    """The posterior of a cosmology.

    Attributes
    ----------
    model
        The cosmological model's name.
    draws, log_posterior
        Draws of the cosmological parameters and then of the relation's coefficients, and their log
        posterior density. Each has shape (chain_count, draw_count).
    r_hat, ess
        The largest R-hat and the smallest effective sample size among the monitored parameters.
    probes
        The names of the external probes.
    relation
        The bursts' part of the fit; None if there were no bursts.
    without_bursts, burst_effects
        If both bursts and probes were fitted: the fit of the probes alone, and the bursts' effect
        on each of its parameters.
    calibrator, n_calibrating
        The name of any calibrating distances, and the number of bursts within their range.
    diagram_maker
        Computes the Hubble diagram on its first call, and caches it. Use `hubble_diagram`.
    """

    model: str
    draws: Mapping[str, Floats]
    log_posterior: Floats
    r_hat: float
    ess: float
    probes: tuple[str, ...] = ()
    relation: RelationFit | None = None
    without_bursts: CosmologyFit | None = None
    burst_effects: Mapping[str, BurstEffect] = field(default_factory=dict)
    calibrator: str = ""
    n_calibrating: int = 0
    diagram_maker: Callable[[], HubbleDiagram] | None = None

    @property
    def constraints(self) -> dict[str, Constraint]:
        """Each parameter's `Constraint`, which equals its string, such as ``"measured"``."""
        if self._poor_fit is not None:
            return dict.fromkeys(self.draws, Constraint.POOR_FIT)
        constraints = dict.fromkeys(self.draws, Constraint.MEASURED)
        for name in self.draws.keys() & PRIORS.keys():
            prior = PRIORS[name]
            constraints[name] = classify_constraint(self.draws[name].ravel(), prior.low, prior.high)
        return constraints

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Medians and intervals. A parameter that is not measured has a NaN value and error."""
        estimates = {name: Estimate.from_draws(draws.ravel()) for name, draws in self.draws.items()}
        for name, constraint in self.constraints.items():
            if constraint is not Constraint.MEASURED:
                estimates[name] = estimates[name]._replace(value=np.nan, err=np.nan)
        return estimates

    @property
    def _poor_fit(self) -> RelationFit | None:
        """The relation's fit, if it does not describe the bursts."""
        if self.relation is not None and self.relation.status is FitStatus.POOR_FIT:
            return self.relation
        return None

    def hubble_diagram(self) -> HubbleDiagram:
        """Get the Hubble diagram, which is computed on the first call.

        Returns
        -------
        HubbleDiagram
            Of the bursts that did not calibrate the relation.

        Raises
        ------
        InputError
            If there are no bursts, the fit is poor, or distance may cancel from the relation.
        """
        if self.diagram_maker is None:
            raise InputError("there is no Hubble diagram: no bursts were fitted")
        if self._poor_fit is not None:
            raise InputError(f"there is no Hubble diagram: {self._poor_fit.reason}")
        return self.diagram_maker()

    def statement(self, name: str = "omega_m") -> str:
        """Summarize one parameter in a sentence.

        Parameters
        ----------
        name
            A key of `draws`.

        Returns
        -------
        str
            Its median and 68% interval, or the reason that it is not measured.
        """
        check_choice(name, self.draws, "name")
        if self._poor_fit is not None:
            return (
                f"{name} is not measured, since the relation is a poor fit: {self._poor_fit.reason}"
            )
        constraint = self.constraints[name]
        if constraint is Constraint.MEASURED:
            return f"{name} = {_format_asymmetric_errors(self.estimates[name])}"
        prior = f"its flat prior on {PRIORS[name].low:g} to {PRIORS[name].high:g}"
        if constraint is Constraint.PRIOR:
            return f"{name} is not constrained: the data allow all of {prior}"
        return f"{name} is not measured: the posterior reaches the {constraint} of {prior}"

    def describe_burst_effect(self, name: str = "omega_m") -> str:
        """Describe how much the bursts change one parameter of the external probes.

        Parameters
        ----------
        name
            A key of `burst_effects`.

        Returns
        -------
        str
            One sentence; empty unless both bursts and probes were fitted.
        """
        if self.without_bursts is None:
            return ""
        check_choice(name, self.burst_effects, "name")
        effect = self.burst_effects[name]
        return (
            f"without the bursts, {self.without_bursts.statement(name)}; the bursts shift the "
            f"mean by {effect.shift:+.2f} sigma, and multiply the error by {effect.ratio:.2f}"
        )

    @override
    def to_table(self) -> Table:
        constraints = self.constraints
        table = Table(
            rows=[
                (name, *estimate, constraints[name].value)
                for name, estimate in self.estimates.items()
            ],
            names=("parameter", "value", "error", "lo68", "hi68", "lo95", "hi95", "constraint"),
            meta={
                "model": self.model,
                "calibrator": self.calibrator,
                "n_calibrating": self.n_calibrating,
                "r_hat": self.r_hat,
                "ess": self.ess,
                "probe": ", ".join(self.probes),
            },
        )
        if self.without_bursts is not None:
            estimates_by_name = self.without_bursts.estimates
            estimates = [estimates_by_name.get(name, Estimate()) for name in self.draws]
            effects = [self.burst_effects.get(name, BurstEffect()) for name in self.draws]
            table["value_without_bursts"] = [estimate.value for estimate in estimates]
            table["error_without_bursts"] = [estimate.err for estimate in estimates]
            table["shift_in_errors"] = [effect.shift for effect in effects]
            table["error_ratio"] = [effect.ratio for effect in effects]
        if self.relation is None:
            return table
        relation_row = self.relation.to_row()
        table.meta.update({key: relation_row[key] for key in _RELATION_METADATA})
        return self.relation.sample.annotate_absorbed(table)

    @override
    def _format_summary(self) -> str:
        data_labels = list(self.probes)
        if self.relation is not None:
            data_labels.insert(0, f"{self.relation.sample.label} in {self.relation.relation.name}")
        return f"{' + '.join(data_labels)}, {self.model}: {self.statement()}"


def _format_asymmetric_errors(estimate: Estimate) -> str:
    """Format a median with the offsets of its 68% interval, as in ``0.332 +0.018 -0.017``."""
    digits = 4 if estimate.err < 0.01 else 3
    upper_error = estimate.hi68 - estimate.value
    lower_error = estimate.value - estimate.lo68
    return f"{estimate.value:.{digits}f} +{upper_error:.{digits}f} -{lower_error:.{digits}f}"
