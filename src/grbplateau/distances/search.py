"""Selection of the Bayesian network's width and prior by a grid search."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from astropy.table import Table

from grbplateau.batch import Batch, Failure
from grbplateau.distances.fitting import fit_distances
from grbplateau.distances.posterior import Distances
from grbplateau.distances.probes import Probe
from grbplateau.errors import ConvergenceError, InputError
from grbplateau.utils.random import Seed, resolve_seed
from grbplateau.utils.validation import check_type

_PRIOR_FACTORS = (0.25, 0.5, 1, 2)


def search_network(
    probe: Probe,
    widths: Sequence[int] = (16, 32, 64, 128),
    priors: Sequence[float] | None = None,
    *,
    seed: Seed = 0,
    batch: Batch | None = None,
) -> tuple[Distances, Table]:
    """Find the network with the lowest widely applicable information criterion (WAIC).

    Parameters
    ----------
    probe
        Measurements of H(z) or of distance moduli.
    widths
        The numbers of hidden units to try.
    priors
        The prior standard deviations to try; by default 0.25 to 2 times the probe's default.
    seed
        The seed of every fit.
    batch
        Runs the fits; by default in this process.

    Returns
    -------
    distances : Distances
        The best fit.
    table : astropy.table.Table
        The ``width``, ``prior`` and ``waic`` of each fit, and the ``reason`` for any that failed.

    Raises
    ------
    ConvergenceError
        If every fit fails.
    """
    check_type(probe, Probe, "probe")
    if priors is None:
        priors = [factor * probe.default_prior_sigma for factor in _PRIOR_FACTORS]
    settings = list(product(widths, priors))
    if not settings:
        raise InputError("widths and priors must each have at least one value")
    task = partial(_fit_network, probe, resolve_seed(seed))
    fits = (batch or Batch()).map(task, settings, "WAIC search")
    scores = [np.nan if isinstance(fit, Failure) else fit.info["waic"] for fit in fits]
    table = Table(rows=settings, names=("width", "prior"))
    table["waic"] = scores
    table["reason"] = [fit.reason if isinstance(fit, Failure) else "" for fit in fits]
    best_fit = fits[int(np.argmin(np.nan_to_num(scores, nan=np.inf)))]
    if isinstance(best_fit, Failure):
        raise ConvergenceError(best_fit.reason)
    return best_fit, table


def _fit_network(probe: Probe, seed: int, setting: tuple[int, float]) -> Distances:
    width, prior = setting
    return fit_distances(probe, width=width, prior=prior, seed=seed)
