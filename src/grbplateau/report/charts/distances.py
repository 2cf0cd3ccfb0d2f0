"""Charts of distance against redshift, and of a cosmological parameter's posterior."""

import numpy as np

from grbplateau.core.quantities import QUANTITIES, get_symbol
from grbplateau.cosmology import CosmologyFit, HubbleDiagram
from grbplateau.cosmology.models import PRIORS, CosmologyDistances
from grbplateau.distances import Distances
from grbplateau.report.charts.marks import (
    BLACK,
    BLUE,
    GRAY,
    ORANGE,
    Axis,
    Chart,
    Layer,
    Line,
    Points,
    ShadedArea,
)
from grbplateau.utils.typing import Floats

_REDSHIFT_AXIS = Axis(QUANTITIES["redshift"].description)
_MAX_SPARSE_PROBE_SIZE = 200
"""A probe with more measurements is drawn in small grey markers."""
_MAX_REDSHIFT_BIN_COUNT = 8
_MIN_BURSTS_PER_BIN = 8
_MODULUS_RANGE_MAG = (-11, 8)
"""About the median. It is fixed, because bursts near the flux limit have unbounded errors."""
_HISTOGRAM_BIN_COUNT = 25


def build_distances_chart(distances: Distances) -> Chart:
    """Build the chart of a probe's data, with the 68% and 95% intervals of its reconstruction.

    Parameters
    ----------
    distances
        A reconstruction, or a fixed cosmology, which has no intervals.

    Returns
    -------
    Chart
        The probe's observable, minus its baseline, against redshift.
    """
    redshift, values, errors = distances.data
    compute_baseline = distances.observable.compute_baseline
    grid = distances.grid
    draws = distances.curves.reshape(-1, len(grid)) - compute_baseline(grid)
    lo95, lo68, median, hi68, hi95 = np.quantile(draws, [0.025, 0.16, 0.5, 0.84, 0.975], axis=0)
    is_dense = len(redshift) > _MAX_SPARSE_PROBE_SIZE
    measurements = Points(
        redshift,
        values - compute_baseline(redshift),
        y_err=errors,
        color=GRAY if is_dense else BLACK,
        size=2 if is_dense else 3,
    )
    layers: list[Layer] = [measurements]
    title = distances.probe
    if len(draws) > 1:
        layers.append(ShadedArea(grid, lo95, hi95, label="95%"))
        layers.append(ShadedArea(grid, lo68, hi68, opacity=0.7, label="68%"))
        title += f", reconstructed by {distances.method}"
    layers.append(Line(grid, median))
    observable_axis = Axis(distances.observable.label)
    return Chart(_REDSHIFT_AXIS, observable_axis, layers, title=title, legend_location="upper left")


def build_hubble_chart(diagram: HubbleDiagram, fit: CosmologyFit | None = None) -> Chart:
    """Build the chart of the bursts' distance moduli, their binned means and two cosmologies.

    Parameters
    ----------
    diagram
        The distance moduli.
    fit
        The fit that gave them. The title names its calibrator, if it has one.

    Returns
    -------
    Chart
        Distance modulus in mag against redshift.
    """
    redshift = diagram.sample.redshift
    grid = np.geomspace(redshift.min() * 0.9, redshift.max() * 1.1, 100)
    concordance_moduli, matter_only_moduli = CosmologyDistances(grid).compute_moduli(
        {"omega_m": np.array([0.3, 1.0])}
    )
    model_label = rf"flat $\Lambda$CDM, ${get_symbol('omega_m')}$ = "
    layers: list[Layer] = [
        Points(
            redshift,
            diagram.modulus,
            y_err=diagram.error,
            color=GRAY,
            size=3,
            label="bursts",
            burst_names=diagram.sample.name,
        ),
        Line(grid, concordance_moduli, label=f"{model_label}0.3"),
        Line(grid, matter_only_moduli, color=ORANGE, linestyle="--", label=f"{model_label}1"),
        *_build_binned_layers(diagram),
    ]
    title = f"Hubble diagram from the {diagram.sample.relation.name} relation"
    if fit and fit.calibrator:
        title += f", calibrated on {fit.calibrator}"
    median_modulus = float(np.median(diagram.modulus))
    limits = (median_modulus + _MODULUS_RANGE_MAG[0], median_modulus + _MODULUS_RANGE_MAG[1])
    modulus_axis = Axis("distance modulus (mag)", limits)
    return Chart(_REDSHIFT_AXIS, modulus_axis, layers, title=title, legend_location="lower right")


def _build_binned_layers(diagram: HubbleDiagram) -> list[Layer]:
    """Build the inverse-variance weighted mean moduli in redshift bins of equal population."""
    redshift = diagram.sample.redshift
    bin_count = np.clip(len(redshift) // _MIN_BURSTS_PER_BIN, 1, _MAX_REDSHIFT_BIN_COUNT)
    indices_by_bin = np.array_split(np.argsort(redshift), bin_count)
    is_in_bin = np.array([np.isin(np.arange(len(redshift)), indices) for indices in indices_by_bin])
    weights = is_in_bin / diagram.independent_variance
    weights /= weights.sum(axis=1, keepdims=True)

    # The modulus is nonlinear within a bin, so residuals from a fiducial cosmology are averaged,
    # and the mean is added to that cosmology at the bin's median redshift.
    centers = np.array([np.median(redshift[indices]) for indices in indices_by_bin])
    residuals = diagram.modulus - _compute_fiducial_moduli(redshift)
    means = weights @ residuals + _compute_fiducial_moduli(centers)
    correlated_variance = np.sum((diagram.covariance_factor @ weights.T) ** 2, axis=0)
    errors = np.sqrt(weights**2 @ diagram.independent_variance + correlated_variance)
    return [
        ShadedArea(centers, means - errors, means + errors, label="correlated errors of the means"),
        Points(centers, means, y_err=errors, marker="s", size=6, label="binned means"),
    ]


def _compute_fiducial_moduli(redshift: Floats) -> Floats:
    return np.asarray(CosmologyDistances(redshift).compute_moduli({})[0])


def build_posterior_chart(fit: CosmologyFit, name: str) -> Chart:
    """Build the histogram of one parameter's posterior, over the range of its flat prior.

    Parameters
    ----------
    fit
        A cosmology fit.
    name
        The parameter, such as ``omega_m``.

    Returns
    -------
    Chart
        The posterior and prior densities.
    """
    prior_range = (PRIORS[name].low, PRIORS[name].high)
    density, edges = np.histogram(fit.draws[name], _HISTOGRAM_BIN_COUNT, prior_range, density=True)
    step_x = np.repeat(edges, 2)[1:-1]
    step_y = np.repeat(density, 2)
    prior_density = np.full(2, 1 / np.ptp(prior_range))
    return Chart(
        Axis(f"${get_symbol(name)}$", prior_range),
        Axis("probability density", (0, 1.3 * density.max())),
        [
            ShadedArea(step_x, np.zeros_like(step_y), step_y),
            Line(step_x, step_y, color=BLUE, label="posterior"),
            Line(np.array(prior_range), prior_density, color=GRAY, linestyle="--", label="prior"),
        ],
    )
