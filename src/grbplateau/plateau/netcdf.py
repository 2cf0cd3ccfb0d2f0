"""The NetCDF file of one fit, in the layout that ArviZ opens.

The root's attribute ``summary`` holds the results as JSON. The group ``posterior`` holds the model's
parameters and the features measured in each draw, and ``observed_data`` holds the fitted rows and
their residuals. A fit that has no draws, or no light curve, has no such group.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr
from astropy import units as u

from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import FLUX_UNIT, RATE_UNIT, LightCurve, format_flux_unit
from grbplateau.errors import InputError
from grbplateau.io.writers.netcdf import encode_netcdf, verify_checksum
from grbplateau.plateau.convergence import SamplerRun, compute_diagnostics
from grbplateau.plateau.feature_extraction import measure_features
from grbplateau.plateau.goodness import FitResiduals
from grbplateau.plateau.plateau_detection import locate_plateaus
from grbplateau.plateau.posterior import (
    POSTERIOR_VARIABLES,
    Posterior,
    TimeCoverage,
    get_time_coverage,
)
from grbplateau.plateau.posterior_fit import summarize_run
from grbplateau.plateau.result import PLATEAU_TABLE_QUANTITIES, PlateauFit, Provenance
from grbplateau.plateau.rjmcmc.binned_data import bin_lightcurve
from grbplateau.plateau.shape_constraints import SHAPE_CONSTRAINTS
from grbplateau.plateau.summary_json import decode_summary, encode_summary
from grbplateau.utils.typing import AnyArray, Floats
from grbplateau.utils.validation import check_type
from grbplateau.version import check_format_version

_LABEL_ATTRIBUTES = ("name", "status", "shape", "flux_unit", "flux_kind")
_REQUIRED_COLUMNS = ("time", "time_lo", "time_hi", "flux", "flux_err", "upper_limit")
_OPTIONAL_COLUMNS = ("flux_err_lo", "flux_err_hi", "reconstructed", "instrument")
"""Files of version 0.4.0 do not have these."""
_UNIT_BY_LABEL = {format_flux_unit(unit): unit for unit in (FLUX_UNIT, RATE_UNIT, u.one)}
_MALFORMED_FILE_ERRORS = (OSError, ValueError, LookupError, RuntimeError, TypeError)
"""What h5py, xarray and json raise for a truncated file, or for one with another layout."""


def encode_fit(fit: PlateauFit, provenance: Provenance | None = None) -> bytes:
    """Serialize a fit.

    Parameters
    ----------
    fit
        Any fit, with or without draws.
    provenance
        Further attributes of the root group.

    Returns
    -------
    bytes
        The content of the file.
    """
    attributes: dict[str, object] = {}
    if provenance is not None:
        attributes.update(check_type(provenance, Mapping, "provenance"))  # type: ignore[type-abstract]
    attributes.update({name: str(getattr(fit, name)) for name in _LABEL_ATTRIBUTES})
    attributes["summary"] = encode_summary(fit)
    groups = {}
    if fit.posterior is not None:
        groups["posterior"] = _build_posterior_group(fit.posterior, fit.features)
    if fit.curve is not None:
        groups["observed_data"] = _build_data_group(fit.curve, fit.residuals)
    return encode_netcdf(groups, attributes)


def _build_posterior_group(posterior: Posterior, features: Mapping[str, Floats]) -> xr.Dataset:
    def build_variable(draws: AnyArray, dimension: str = "", **attributes: str) -> xr.DataArray:
        values = draws.reshape(posterior.chain_count, -1, *draws.shape[1:])
        return xr.DataArray(
            values, dims=("chain", "draw", dimension)[: values.ndim], attrs=attributes
        )

    variables = {}
    for name, draws in features.items():
        description = PLATEAU_TABLE_QUANTITIES[name].column_description
        variables[name] = build_variable(draws, long_name=description)
    variables["n_breaks"] = build_variable(posterior.n_breaks)
    for name, (dimension, parameter) in POSTERIOR_VARIABLES.items():
        variables[name] = build_variable(
            posterior[name], dimension, long_name=parameter.description, units=parameter.unit
        )
    coordinates = {
        "chain": np.arange(posterior.chain_count),
        "draw": np.arange(posterior.size // posterior.chain_count),
    }
    time_coverage = {name: getattr(posterior, name) for name in TimeCoverage._fields}
    return xr.Dataset(variables, coordinates, time_coverage)


def _build_data_group(curve: LightCurve, residuals: FitResiduals | None) -> xr.Dataset:
    columns = {name: getattr(curve, name) for name in _REQUIRED_COLUMNS + _OPTIONAL_COLUMNS}
    if residuals is not None:
        columns["residual_dex"] = residuals.dex
        columns["in_flare"] = residuals.in_flare
    variables = {name: ("point", values) for name, values in columns.items()}
    return xr.Dataset(variables, attrs={"notes": json.dumps(curve.notes)})


def decode_fit(content: bytes) -> PlateauFit:
    """Restore a fit.

    Parameters
    ----------
    content
        The result of `encode_fit`, or a file of version 0.4.0.

    Returns
    -------
    PlateauFit
        The complete fit.
    """
    verify_checksum(content)
    try:
        with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
            check_format_version(tree.attrs["format_version"])
            if "summary" in tree.attrs:
                return _read_fit(tree)
            empty_fit, curve, posterior, features = _read_unsummarized_fit(tree)
    except InputError:
        raise
    except _MALFORMED_FILE_ERRORS as error:
        raise InputError(
            "is not a complete plateau fit, as PlateauFit.to_netcdf or the option --draws writes"
        ) from error
    return _summarize_stored_draws(empty_fit, curve, posterior, features)


def _read_fit(tree: xr.DataTree) -> PlateauFit:
    fit = decode_summary(tree.attrs["summary"])
    if "observed_data" in tree:
        data_group = tree["observed_data"]
        fit = replace(fit, curve=_read_curve(tree, fit).replace(band=fit.bandpass))
        if "residual_dex" in data_group:
            residuals = FitResiduals(
                np.array(data_group["residual_dex"]), np.array(data_group["in_flare"])
            )
            fit = replace(fit, residuals=residuals)
    if "posterior" in tree:
        attributes = tree["posterior"].attrs
        time_coverage = TimeCoverage(
            np.float64(attributes["log_t_first"]),
            np.float64(attributes["log_t_last"]),
            np.array(attributes["log_t_detections"], float, ndmin=1),
        )
        posterior, features = _read_draws(tree, time_coverage)
        fit = replace(fit, posterior=posterior, features=features)
    return fit


def _read_unsummarized_fit(
    tree: xr.DataTree,
) -> tuple[PlateauFit, LightCurve, Posterior, dict[str, Floats]]:
    """Read a file that has only labels, data and draws. The bins are computed again."""
    empty_fit = PlateauFit(
        name=tree.attrs["name"],
        status=FitStatus.OK,
        shape=tree.attrs["shape"],
        flux_unit=tree.attrs["flux_unit"],
        flux_kind=tree.attrs["flux_kind"],
    )
    curve = _read_curve(tree, empty_fit)
    posterior, features = _read_draws(tree, get_time_coverage(bin_lightcurve(curve)))
    if empty_fit.shape not in SHAPE_CONSTRAINTS or not {"log_t_start", "log_tb"} <= features.keys():
        raise KeyError("the shape is unknown, or the bounds of the plateaus are missing")
    detection_count = int(np.sum(~curve.upper_limit))
    empty_fit = replace(empty_fit, bandpass=curve.bandpass, n_points=detection_count, curve=curve)
    return empty_fit, curve, posterior, features


def _summarize_stored_draws(
    empty_fit: PlateauFit, curve: LightCurve, posterior: Posterior, features: Mapping[str, Floats]
) -> PlateauFit:
    """Derive the results again. The stored plateaus are reused, since their detection needs T90."""
    plateaus = locate_plateaus(posterior, features["log_t_start"], features["log_tb"])
    draw_features = measure_features(posterior, plateaus, SHAPE_CONSTRAINTS[empty_fit.shape])
    diagnostics = compute_diagnostics(draw_features.values, posterior.chain_count)
    return summarize_run(empty_fit, curve, SamplerRun(posterior, draw_features, diagnostics))


def _read_curve(tree: xr.DataTree, fit: PlateauFit) -> LightCurve:
    group = tree["observed_data"].to_dataset()
    columns = {str(name): np.array(values) for name, values in group.items()}
    lower_errors = columns.get("flux_err_lo", columns["flux_err"])
    upper_errors = columns.get("flux_err_hi", columns["flux_err"])
    return LightCurve(
        fit.name,
        columns["time"],
        columns["flux"],
        np.array([lower_errors, upper_errors]),
        time_lo=columns["time_lo"],
        time_hi=columns["time_hi"],
        upper_limit=columns["upper_limit"],
        reconstructed=columns.get("reconstructed", False),
        instrument=columns.get("instrument", ""),
        unit=_UNIT_BY_LABEL.get(fit.flux_unit, fit.flux_unit),
        flux_kind=tree.attrs["flux_kind"],
        source=fit.source,
        notes=tuple(json.loads(group.attrs.get("notes", "[]"))),
    )


def _read_draws(
    tree: xr.DataTree, time_coverage: TimeCoverage
) -> tuple[Posterior, dict[str, Floats]]:
    """Read the model's parameters and the features, with their chains concatenated."""
    group = tree["posterior"].to_dataset().transpose("chain", "draw", ...)
    variables = {
        str(name): np.array(values).reshape(-1, *values.shape[2:]) for name, values in group.items()
    }
    features = {
        name: draws for name, draws in variables.items() if name in PLATEAU_TABLE_QUANTITIES
    }
    return Posterior.from_variables(variables, group.sizes["chain"], time_coverage), features
