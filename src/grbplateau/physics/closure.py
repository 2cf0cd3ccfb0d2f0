"""Closure relations: the decay index that a synchrotron afterglow has, given its spectral index.

The flux is proportional to t^-alpha nu^-beta, where beta is the photon index minus 1. Energy may be
injected with a power proportional to t^-q, and q = 1 means no injection. The cases follow Zhang et
al. (2006) and Racusin et al. (2009).
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from astropy.table import Table

from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Floats

MAX_SURVIVING_PULL = 2.0
"""A case survives within this many sigma, so the true case survives 95% of the time."""
_PLATEAU_Q_RANGE = (0.0, 1.0)
"""From the constant power of a young magnetar to no injection."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ClosureCase:
    """One geometry, medium and spectral regime, as tabulated in ``closure_relations.ecsv``.

    Each array has one entry for each branch of beta: first for 1 < p < 2, and then for p > 2.

    Attributes
    ----------
    name, geometry, medium
        Its labels. The geometry ``tail`` is the high-latitude tail of the prompt emission.
    shallow_tolerance, steep_tolerance
        The one-sigma amounts by which numerical afterglows are shallower or steeper than this
        asymptotic relation.
    p_offset
        The electron index is p = 2 beta + p_offset.
    beta_min, beta_max
        The bounds of each branch.
    alpha_intercept, alpha_slope
        Without injection, alpha = alpha_intercept + alpha_slope beta.
    energy_intercept, energy_slope
        The flux is proportional to the energy to the power energy_intercept + energy_slope beta.
    """

    name: str
    geometry: Literal["spherical", "jet", "tail"]
    medium: Literal["ISM", "wind", "any"]
    shallow_tolerance: float
    steep_tolerance: float
    p_offset: float
    beta_min: Floats
    beta_max: Floats
    alpha_intercept: Floats
    alpha_slope: Floats
    energy_intercept: Floats
    energy_slope: Floats

    def clip_spectral_index(self, beta: Floats) -> Floats:
        """Clip spectral indices to the range in which the case holds.

        Parameters
        ----------
        beta
            Spectral indices, of any shape.

        Returns
        -------
        numpy.ndarray
            The nearest valid indices.
        """
        return np.clip(beta, self.beta_min[0], self.beta_max[-1])

    def compute_alpha(self, beta: Floats) -> Floats:
        """Compute the decay index without energy injection.

        Parameters
        ----------
        beta
            Spectral indices, of any shape. They are clipped to the valid range.

        Returns
        -------
        numpy.ndarray
            alpha, in the shape of `beta`.
        """
        return self._evaluate_branches(self.alpha_intercept, self.alpha_slope, beta)

    def compute_injection_slope(self, beta: Floats) -> Floats:
        """Compute the derivative of the decay index with respect to the injection index q.

        Parameters
        ----------
        beta
            Spectral indices, of any shape. They are clipped to the valid range.

        Returns
        -------
        numpy.ndarray
            d alpha / d q, in the shape of `beta`; NaN if the case has no form with injection.
        """
        return self._evaluate_branches(self.energy_intercept, self.energy_slope, beta)

    def _evaluate_branches(self, intercepts: Floats, slopes: Floats, beta: Floats) -> Floats:
        beta = self.clip_spectral_index(beta)
        branch = np.searchsorted(self.beta_max, beta)
        return np.asarray(intercepts[branch] + slopes[branch] * beta)


def load_closure_cases() -> tuple[ClosureCase, ...]:
    """Load the table of closure relations.

    Returns
    -------
    tuple of ClosureCase
        Every case, in the order of the table.
    """
    return tuple(_load_cases_by_name().values())


@cache
def _load_cases_by_name() -> dict[str, ClosureCase]:
    text = (files(__package__) / "closure_relations.ecsv").read_text("utf-8")
    table = Table.read(text, format="ascii.ecsv")
    cases = {}
    for name in dict.fromkeys(table["case"].tolist()):
        branches = table[table["case"] == name]
        cases[name] = ClosureCase(
            name=name,
            geometry=branches["geometry"][0].item(),
            medium=branches["medium"][0].item(),
            shallow_tolerance=branches["shallow_tolerance"][0].item(),
            steep_tolerance=branches["steep_tolerance"][0].item(),
            p_offset=branches["p_offset"][0].item(),
            beta_min=np.array(branches["beta_min"]),
            beta_max=np.array(branches["beta_max"]),
            alpha_intercept=np.array(branches["alpha_intercept"]),
            alpha_slope=np.array(branches["alpha_slope"]),
            energy_intercept=np.array(branches["energy_intercept"]),
            energy_slope=np.array(branches["energy_slope"]),
        )
    return cases


class ClosureTest(NamedTuple):
    """The comparison of one segment with one case.

    Attributes
    ----------
    case_name
        The name of the `case`.
    alpha_expected
        The predicted decay index: without injection, or for a plateau with the best q in 0 to 1.
    pull
        The number of sigmas by which the segment is steeper than predicted. The distance of the
        spectral index from the case's range, in sigmas, is added in quadrature.
    p, q
        The electron index that the spectrum implies, and the q that gives the segment's index.
    """

    case_name: str
    alpha_expected: Estimate
    pull: float
    p: Estimate
    q: Estimate

    @property
    def case(self) -> ClosureCase:
        """The case that was tested."""
        return _load_cases_by_name()[self.case_name]

    @property
    def survives(self) -> bool:
        """Whether the segment is consistent with the case."""
        return abs(self.pull) < MAX_SURVIVING_PULL


def evaluate_closure_cases(
    alpha: Floats, beta: Floats, *, allow_injection: bool
) -> tuple[ClosureTest, ...]:
    """Test one segment against every case.

    Parameters
    ----------
    alpha, beta
        Paired draws of its decay index and its spectral index, shape (draws,).
    allow_injection
        Whether q may lie between 0 and 1, as for a plateau. Otherwise it is 1.

    Returns
    -------
    tuple of ClosureTest
        In the order of `load_closure_cases`.
    """
    cases = load_closure_cases()
    return tuple(_evaluate_case(case, alpha, beta, allow_injection) for case in cases)


def _evaluate_case(
    case: ClosureCase, alpha: Floats, beta: Floats, allow_injection: bool
) -> ClosureTest:
    expected_alpha = case.compute_alpha(beta)
    injection_slope = case.compute_injection_slope(beta)
    q = Estimate.from_draws(1 + (alpha - expected_alpha) / injection_slope)
    if allow_injection and np.isfinite(q.value):
        allowed_q = np.clip(q.value, *_PLATEAU_Q_RANGE)
        expected_alpha = expected_alpha + injection_slope * (allowed_q - 1)
    alpha_pull = _compute_pull(alpha - expected_alpha, case.shallow_tolerance, case.steep_tolerance)
    beta_pull = _compute_pull(beta - case.clip_spectral_index(np.median(beta, keepdims=True)))
    return ClosureTest(
        case_name=case.name,
        alpha_expected=Estimate.from_draws(expected_alpha),
        pull=float(np.copysign(np.hypot(alpha_pull, beta_pull), alpha_pull)),
        p=Estimate.from_draws(2 * beta + case.p_offset),
        q=q,
    )


def _compute_pull(
    differences: Floats, negative_tolerance: float = 0.0, positive_tolerance: float = 0.0
) -> float:
    """Divide the median by its error on the side of zero, since the draws may be skewed."""
    estimate = Estimate.from_draws(differences)
    if estimate.value > 0:
        return float(estimate.value / np.hypot(estimate.value - estimate.lo68, positive_tolerance))
    return float(estimate.value / np.hypot(estimate.hi68 - estimate.value, negative_tolerance))
