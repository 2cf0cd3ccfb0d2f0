"""A fit's labels and results as JSON, without its draws and data. Every float round-trips exactly."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from grbplateau.core.bandpass import Bandpass, Regime
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.plateau.goodness import Goodness
from grbplateau.plateau.morphology import Morphology
from grbplateau.plateau.result import Flare, PlateauFit, Segment
from grbplateau.stats.estimates import Estimate

_SCALAR_FIELDS = (
    "name",
    "reason",
    "method",
    "shape",
    "flux_unit",
    "flux_kind",
    "t90",
    "source",
    "n_points",
    "ta_fa_corr",
    "plateau_probability",
    "r_hat",
    "ess",
)


def encode_summary(fit: PlateauFit) -> str:
    """Serialize every field that `PlateauFit.without_draws` keeps.

    Parameters
    ----------
    fit
        Any fit.

    Returns
    -------
    str
        A JSON object, in Python's dialect with ``NaN``. An estimate is a list of its six values.
    """
    record = {name: getattr(fit, name) for name in _SCALAR_FIELDS}
    record.update(
        status=fit.status,
        bandpass=asdict(fit.bandpass),
        estimates=dict(fit.estimates),
        break_probabilities=fit.break_probabilities,
        segments=[segment._asdict() for segment in fit.segment_fits],
        flares=[flare._asdict() for flare in fit.flare_fits],
        goodness=fit.goodness._asdict(),
        morphology=fit.morphology._asdict(),
    )
    return json.dumps(record)


def decode_summary(text: str) -> PlateauFit:
    """Restore a fit from its summary.

    Parameters
    ----------
    text
        The result of `encode_summary`.

    Returns
    -------
    PlateauFit
        The fit without its draws and data.
    """
    record = json.loads(text)
    bandpass = record["bandpass"]
    morphology = Morphology(**record["morphology"])
    return PlateauFit(
        **{name: record[name] for name in _SCALAR_FIELDS},
        status=FitStatus(record["status"]),
        bandpass=Bandpass(bandpass["name"], Regime(bandpass["regime"]), bandpass["frequency_hz"]),
        estimates=_decode_estimates(record["estimates"]),
        break_probabilities=tuple(record["break_probabilities"]),
        segment_fits=tuple(
            Segment(segment["role"], _decode_estimates(segment["estimates"]))
            for segment in record["segments"]
        ),
        flare_fits=tuple(
            Flare(flare["probability"], _decode_estimates(flare["estimates"]))
            for flare in record["flares"]
        ),
        goodness=Goodness(**record["goodness"]),
        morphology=morphology._replace(ending=Ending(morphology.ending)),
    )


def _decode_estimates(values_by_name: Mapping[str, Sequence[float]]) -> dict[str, Estimate]:
    return {name: Estimate._make(values) for name, values in values_by_name.items()}
