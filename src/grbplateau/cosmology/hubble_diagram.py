"""Each burst's distance modulus, from the relation solved for distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import override

import numpy as np
from astropy.table import Table

from grbplateau.distances.geometry import MAG_PER_DEX, to_distance_modulus
from grbplateau.errors import InputError
from grbplateau.relations.declarations import Relation
from grbplateau.relations.joint_model import JointModel
from grbplateau.relations.sample import Sample
from grbplateau.relations.sample_selection import ExclusionReason
from grbplateau.stats.pcn_sampler import PosteriorSamples
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import Bools, Floats

# The number of draws behind the shared errors, and the target number of draws times bursts.
_MIN_DRAW_COUNT = 30
_MAX_DRAW_COUNT = 500
_EVALUATION_COUNT = 2_000_000
_MAX_DEGENERATE_PROBABILITY = 0.005
"""The largest posterior probability of b >= 1 for which there is a diagram."""
_MIN_SENSITIVITY = 1e-3


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class HubbleDiagram(TabularResult):
    """Distance moduli, whose errors are correlated through the relation's coefficients.

    Attributes
    ----------
    sample
        The bursts.
    modulus
        Their distance moduli in mag, shape (burst_count,).
    selection
        The correction for the flux limit's bias that each modulus includes, in mag. It is exact to
        first order about the fitted cosmology, and widens the errors of bursts near the limit.
    outlier_probability
        Shape (burst_count,).
    independent_variance, covariance_factor
        The covariance is ``diag(independent_variance) + F.T @ F``, for the factor F. Their shapes are
        (burst_count,) and (draw_count, burst_count).
    """

    sample: Sample
    modulus: Floats
    selection: Floats
    outlier_probability: Floats
    independent_variance: Floats
    covariance_factor: Floats

    @property
    def error(self) -> Floats:
        """The square root of the covariance's diagonal, in mag."""
        return np.asarray(
            np.sqrt(self.independent_variance + np.sum(self.covariance_factor**2, axis=0))
        )

    def covariance(self) -> Floats:
        """Build the covariance matrix of the moduli.

        Returns
        -------
        numpy.ndarray
            In mag^2, shape (burst_count, burst_count), in the order of the table's rows.
        """
        return (
            np.diag(self.independent_variance) + self.covariance_factor.T @ self.covariance_factor
        )

    @override
    def to_table(self) -> Table:
        table = Table(
            {
                "name": self.sample.name,
                "redshift": self.sample.redshift,
                "mu": self.modulus,
                "mu_err": self.error,
                "selection_correction": self.selection,
                "outlier_probability": self.outlier_probability,
            },
            units=dict.fromkeys(("mu", "mu_err", "selection_correction"), "mag"),
            meta={"relation": self.sample.relation.name},
        )
        return self.sample.annotate_absorbed(table)

    @override
    def _format_summary(self) -> str:
        return f"{len(self.sample)} bursts to z = {self.sample.redshift.max():.2f}"


def check_distance_dependence(relation: Relation, slopes: Mapping[str, Floats]) -> None:
    """Raise `InputError` if the posterior allows distance to cancel from a relation.

    Parameters
    ----------
    relation
        The relation's declaration.
    slopes
        Posterior draws of its slopes, by name.
    """
    distance_coefficient = relation.compute_distance_coefficient(slopes)
    if np.quantile(distance_coefficient, _MAX_DEGENERATE_PROBABILITY) <= 0:
        raise InputError(
            "there is no Hubble diagram: the posterior of b reaches 1, where distance cancels "
            "from the relation"
        )


def build_hubble_diagram(
    model: JointModel, posterior: PosteriorSamples, rows: Bools
) -> HubbleDiagram:
    """Estimate the bursts' distance moduli from a joint posterior.

    For each draw, a burst's modulus is that of the draw's distance model, corrected by the burst's
    residual minus the mean residual of a detected burst. The scatter over draws is the shared error.

    Parameters
    ----------
    model, posterior
        The model and its draws.
    rows
        True for the bursts to include, shape (burst_count,). The others calibrated the relation.

    Returns
    -------
    HubbleDiagram
        Of the bursts in `rows`.
    """
    likelihood = model.likelihood
    sample = likelihood.sample
    draw_count = int(np.clip(_EVALUATION_COUNT / len(sample), _MIN_DRAW_COUNT, _MAX_DRAW_COUNT))
    points = posterior.thin(draw_count)
    draws = model.unpack_points(points)
    check_distance_dependence(sample.relation, draws.parameters)
    residuals = likelihood.compute_residuals(draws.parameters, draws.shift)
    moments = residuals.compute_moments()

    # The gains convert a residual to mag. They are averaged over the draws: if they varied, the
    # residuals themselves would enter the covariance.
    distance_coefficient = sample.relation.compute_distance_coefficient(draws.parameters).mean()
    uncorrected_gain = MAG_PER_DEX / distance_coefficient
    gain = uncorrected_gain / np.maximum(moments.sensitivity.mean(axis=0), _MIN_SENSITIVITY)

    centered_shift = draws.shift.amplitudes @ draws.shift.basis
    log_area = likelihood.log_area + centered_shift + draws.mean_shift[:, None]
    model_moduli = to_distance_modulus(log_area)
    modulus_draws = model_moduli - gain * (residuals.residual - moments.mean)
    modulus = modulus_draws.mean(axis=0)
    uncorrected_modulus = (model_moduli - uncorrected_gain * residuals.residual).mean(axis=0)
    outlier_probability = likelihood.compute_outlier_probability(draws.parameters, draws.shift)
    return HubbleDiagram(
        sample=sample.select(rows, ExclusionReason.CALIBRATOR),
        modulus=modulus[rows],
        selection=(modulus - uncorrected_modulus)[rows],
        outlier_probability=outlier_probability[rows],
        independent_variance=(gain**2 * moments.variance.mean(axis=0))[rows],
        covariance_factor=(modulus_draws - modulus)[:, rows] / np.sqrt(len(points) - 1),
    )
