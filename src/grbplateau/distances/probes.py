"""Measurements of the cosmic expansion, with their covariance."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg

from grbplateau.core import ranges
from grbplateau.distances import geometry
from grbplateau.distances.observables import MODULUS, Observable, SmoothObservable
from grbplateau.errors import InputError
from grbplateau.utils.typing import Floats

_MAX_NODE_COUNT = 40
_MIN_DISTINCT_REDSHIFT_COUNT = 4
_MIN_POSITIVE_REDSHIFT = 1e-9
_MAX_SHARED_REDSHIFT_FRACTION = 0.5
"""Two probes contain the same objects if more of the smaller one's redshifts are in both."""


class CompressedData(NamedTuple):
    """Sufficient statistics of a probe for a smooth curve f.

    The chi-square is ``|data - response @ f(nodes)|^2`` plus a constant.

    Attributes
    ----------
    nodes
        Redshifts, shape (M,).
    response
        An upper triangular matrix, shape (M, M).
    data
        Values with independent unit errors, shape (M,).
    """

    nodes: Floats
    response: Floats
    data: Floats

    @property
    def typical_value(self) -> float:
        """The magnitude of the curve: the constant whose response has the norm of the data."""
        return float(np.linalg.norm(self.data) / np.linalg.norm(self.response.sum(axis=1)))


@dataclass(frozen=True, eq=False)
class Probe:
    """Measurements of one observable. The module, class and field names are part of input digests.

    Attributes
    ----------
    name
        A named probe, or a file's name.
    observable
        The measured quantity.
    redshift, values
        Shape (N,). The values are in the observable's unit.
    covariance
        Of the values, shape (N, N).
    published
        Marks a named probe as Aurpa, Habib and Rani use it: all rows, and diagonal errors.
    holds
        Labels a compilation of objects that other probes also contain; empty if there is none.
    """

    name: str
    observable: Observable
    redshift: Floats
    values: Floats
    covariance: Floats
    _: KW_ONLY
    published: bool = False
    holds: str = ""

    def __post_init__(self) -> None:
        row_count = len(self.redshift)
        if self.covariance.shape != (row_count, row_count):
            raise InputError(
                f"{self.name}: the covariance must be {row_count} by {row_count}, "
                f"got shape {self.covariance.shape}"
            )
        for field_name in ("redshift", "values", "covariance"):
            if not np.isfinite(getattr(self, field_name)).all():
                raise InputError(f"{self.name}: has missing or infinite entries in {field_name}")
        if (self.values <= 0).any():
            raise InputError(f"{self.name}: values must be positive, got {self.values.min():g}")
        min_redshift = _MIN_POSITIVE_REDSHIFT
        if isinstance(self.observable, SmoothObservable) and self.observable.is_defined_at_zero:
            min_redshift = 0
        if (self.redshift < min_redshift).any():
            raise InputError(
                f"{self.name}: redshifts must be positive, got {self.redshift.min():g}"
            )
        ranges.PROBE_REDSHIFT.check(self.redshift, "the redshift")
        self.observable.check_values(self.redshift, self.values)

    def get_smooth_observable(self) -> SmoothObservable:
        """Return the observable, after checking that distances can be reconstructed from the probe.

        Returns
        -------
        SmoothObservable
            H(z) or the distance modulus.
        """
        if not isinstance(self.observable, SmoothObservable):
            raise InputError(
                f"{self.name}: gives distances only in units of the sound horizon; "
                "fit it as a probe of the cosmology"
            )
        redshift_count = len(np.unique(self.redshift))
        if redshift_count < _MIN_DISTINCT_REDSHIFT_COUNT:
            raise InputError(
                f"{self.name}: needs measurements at {_MIN_DISTINCT_REDSHIFT_COUNT} or more "
                f"redshifts, got {redshift_count}"
            )
        return self.observable

    @property
    def default_prior_sigma(self) -> float:
        """The default prior standard deviation of a network's weights."""
        observable = self.get_smooth_observable()
        return observable.published_prior_sigma if self.published else observable.prior_sigma

    @cached_property
    def cholesky_factor(self) -> Floats:
        """The lower triangular Cholesky factor of the covariance."""
        try:
            return np.asarray(linalg.cholesky(self.covariance, lower=True))
        except linalg.LinAlgError as error:
            raise InputError(f"{self.name}: the covariance is not positive definite") from error

    def whiten(self, values: Floats) -> Floats:
        """Transform values so that their errors are independent, with unit variance.

        Parameters
        ----------
        values
            Shape (N,) or (N, column_count).

        Returns
        -------
        numpy.ndarray
            The inverse of the `cholesky_factor` times `values`.
        """
        return np.asarray(linalg.solve_triangular(self.cholesky_factor, values, lower=True))

    def compress(self, values: Floats) -> CompressedData:
        """Reduce values to sufficient statistics, by a QR decomposition of the whitened design.

        The cost of a smooth curve's chi-square then does not depend on N or on the covariance.

        Parameters
        ----------
        values
            The probe's values, from which a baseline may have been subtracted. Shape (N,).

        Returns
        -------
        CompressedData
            With at most 40 nodes for a smooth observable, and otherwise one for each row.
        """
        nodes, design = self._build_design()
        orthogonal, triangular = np.linalg.qr(self.whiten(design))
        return CompressedData(nodes, triangular, orthogonal.T @ self.whiten(values))

    def _build_design(self) -> tuple[Floats, Floats]:
        """Choose the nodes, and build the matrix that maps values at them to the probe's rows."""
        if not isinstance(self.observable, SmoothObservable):
            return self.redshift, np.eye(len(self.redshift))
        redshifts, row_indices = np.unique(self.redshift, return_inverse=True)
        if len(redshifts) <= _MAX_NODE_COUNT:
            return redshifts, np.eye(len(redshifts))[row_indices]
        to_log = np.log1p if self.observable.is_defined_at_zero else np.log
        from_log = np.expm1 if self.observable.is_defined_at_zero else np.exp
        log_nodes = np.linspace(to_log(redshifts[0]), to_log(redshifts[-1]), _MAX_NODE_COUNT)
        design = geometry.build_interpolation_matrix(log_nodes, to_log(self.redshift))
        return from_log(log_nodes), design

    def pointwise_log_likelihood(self, predicted: Floats) -> Floats:
        """Compute the log density of each measurement, conditional on all the others.

        Parameters
        ----------
        predicted
            Predictions of the values, shape (draw_count, N).

        Returns
        -------
        numpy.ndarray
            In the same shape.
        """
        precision = linalg.cho_solve((self.cholesky_factor, True), np.eye(len(self.values)))
        weighted_residuals = (self.values - predicted) @ precision
        inverse_variances = np.diag(precision)
        chi_squares = weighted_residuals**2 / inverse_variances
        return np.asarray(-0.5 * (chi_squares - np.log(inverse_variances / (2 * np.pi))))


def check_probes_independent(probes: Sequence[Probe]) -> None:
    """Raise `InputError` if two probes contain the same measurements, which would count twice.

    Parameters
    ----------
    probes
        The probes of one joint likelihood.
    """
    for first, second in combinations(probes, 2):
        if _has_shared_measurements(first, second):
            objects = "supernovae" if first.observable == MODULUS else "measurements"
            raise InputError(
                f"{first.name} and {second.name} share {objects}, which would count twice"
            )


def _has_shared_measurements(first: Probe, second: Probe) -> bool:
    if first.holds and first.holds == second.holds:
        return True
    if type(first.observable) is not type(second.observable):
        return False
    first_redshifts = np.unique(first.redshift.round(5))
    second_redshifts = np.unique(second.redshift.round(5))
    # Redshifts of two decimals are those of bins, which independent surveys may share.
    object_redshifts = first_redshifts[first_redshifts != first_redshifts.round(2)]
    shared_count = len(np.intersect1d(object_redshifts, second_redshifts))
    smaller_count = min(len(first_redshifts), len(second_redshifts))
    if shared_count > _MAX_SHARED_REDSHIFT_FRACTION * smaller_count:
        return True
    return np.array_equal(first.values, second.values)
