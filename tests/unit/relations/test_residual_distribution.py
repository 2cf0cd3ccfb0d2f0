"""The closed forms of the selected mixture, against numerical integration."""

import numpy as np
import pytest
from scipy import integrate, stats

from grbplateau.relations.residual_distribution import ResidualDistribution, build_mixture

GRID = np.linspace(-8, 9, 3401)
PREDICTED_MARGIN = 0.2
LIMIT_WIDTH = 0.3


@pytest.fixture(scope="module")
def distribution():
    components = build_mixture(
        measurement_variance=np.full((1, len(GRID)), 0.01),
        sigma_int=np.array([[0.5]]),
        skew=np.array([[0.4]]),
        outlier_fraction=np.array([[0.1]]),
    )
    return ResidualDistribution(
        residual=GRID[None],
        components=components,
        limit_margin=GRID[None] + PREDICTED_MARGIN,
        limit_width=np.array([[LIMIT_WIDTH]]),
    )


@pytest.fixture(scope="module")
def expected_density(distribution):
    density = sum(
        weight * stats.norm.pdf(GRID, mean, np.sqrt(variance))
        for weight, mean, variance in distribution.components
    )[0]
    density *= stats.norm.cdf(GRID, -PREDICTED_MARGIN, LIMIT_WIDTH)
    return density / np.trapezoid(density, GRID)


def test_density_is_normalized_after_selection(distribution, expected_density):
    density = np.exp(distribution.log_density()[0])
    assert density == pytest.approx(expected_density, rel=1e-6, abs=1e-12)


def test_moments_match_the_density(distribution, expected_density):
    moments = distribution.compute_moments()
    mean = np.trapezoid(expected_density * GRID, GRID)
    assert moments.mean[0, 0] == pytest.approx(mean)
    assert moments.variance[0, 0] == pytest.approx(
        np.trapezoid(expected_density * (GRID - mean) ** 2, GRID)
    )


def test_flux_limit_reduces_the_sensitivity(distribution):
    assert 0.3 < distribution.compute_moments().sensitivity[0, 0] < 1


def test_normal_scores_match_the_cumulative_distribution(distribution, expected_density):
    expected = integrate.cumulative_trapezoid(expected_density, GRID, initial=0)
    cumulative_probability = stats.norm.cdf(distribution.compute_normal_scores()[0])
    assert cumulative_probability == pytest.approx(expected, abs=0.005)
