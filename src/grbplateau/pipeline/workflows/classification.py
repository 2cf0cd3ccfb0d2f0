"""The morphological class of each light curve, by which scores and samples are stratified."""

from collections.abc import Sequence
from functools import partial

from grbplateau.batch import Batch, Failure
from grbplateau.core.lightcurve import LightCurve
from grbplateau.plateau import fit_plateau


def classify_curves(curves: Sequence[LightCurve], batch: Batch, seed: int) -> dict[str, str]:
    """Classify light curves by their posterior fits.

    Parameters
    ----------
    curves
        Light curves with distinct names.
    batch
        Distributes the fits.
    seed
        The run's seed.

    Returns
    -------
    dict
        One of `MORPHOLOGY_CLASSES` by name; empty for a light curve without a plateau.
    """
    results = batch.map(partial(_classify_curve, seed), curves, "Classifying")
    return {
        curve.name: "" if isinstance(result, Failure) else result
        for curve, result in zip(curves, results, strict=True)
    }


def _classify_curve(seed: int, curve: LightCurve) -> str:
    return str(fit_plateau(curve, seed=seed).morphology.morphology)
