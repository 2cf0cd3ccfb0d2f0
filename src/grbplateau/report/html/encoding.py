"""Encoding of charts, numbers and quantities as the JSON that the report's scripts read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from astropy.table import Table
from numpy.typing import ArrayLike

from grbplateau.core.quantities import CURVE_FLUX_UNIT, Quantity, format_latex_unit
from grbplateau.report.charts.marks import Axis, Chart, Layer, Line, Points, ShadedArea, TextLabels
from grbplateau.report.latex import typeset
from grbplateau.utils.typing import Floats

type Json = str | float | bool | Sequence[Json] | Mapping[str, Json] | None
type JsonObject = dict[str, Json]

_MAX_POINTS_PER_LAYER = 10_000
"""A longer layer of a light curve is thinned evenly."""
_X_STEPS_PER_UNIT = 10_000
"""Finer than y, because the early bins of a light curve are 0.001 dex wide."""
_Y_STEPS_PER_UNIT = 1000
_CLIPPING_BOUND = 1e6
"""The largest magnitude on a linear axis; on a logarithmic one, the largest ratio to its limits."""
_AUTOMATIC_MARGIN_FRACTION = 0.05


class _AxisEncoder(NamedTuple):
    """Converts data values to plot coordinates, which are log10 values on a logarithmic axis."""

    axis: Axis
    steps_per_unit: int

    def to_coordinates(self, values: Floats) -> Floats:
        """Convert data values to finite plot coordinates.

        Parameters
        ----------
        values
            In data units.

        Returns
        -------
        numpy.ndarray
            The coordinates. NaN stays NaN.
        """
        if not self.axis.is_log:
            return np.clip(values, -_CLIPPING_BOUND, _CLIPPING_BOUND)
        assert self.axis.limits is not None
        low, high = self.axis.limits
        return np.log10(np.clip(values, low / _CLIPPING_BOUND, high * _CLIPPING_BOUND))

    def to_steps(self, values: Floats) -> Floats:
        """Quantize data values.

        Parameters
        ----------
        values
            In data units.

        Returns
        -------
        numpy.ndarray
            The coordinates as whole numbers of steps. NaN stays NaN.
        """
        return np.rint(self.to_coordinates(np.asarray(values, float)) * self.steps_per_unit)


def encode_chart(chart: Chart) -> JsonObject:
    """Encode a chart for ``decodeChart`` in the scripts.

    Parameters
    ----------
    chart
        The chart.

    Returns
    -------
    dict
        Its axes and non-empty layers. Coordinates are quantized and delta-encoded, and are log10
        values on a logarithmic axis, so that the scripts draw every chart on linear scales.
    """
    x_encoder = _AxisEncoder(chart.x_axis, _X_STEPS_PER_UNIT)
    y_encoder = _AxisEncoder(chart.y_axis, _Y_STEPS_PER_UNIT)
    layers = chart.nonempty_layers
    y_arrays = []
    for layer in layers:
        y_arrays += [layer.y_low, layer.y_high] if isinstance(layer, ShadedArea) else [layer.y]
    return {
        "title": chart.title,
        "x": _encode_axis(x_encoder, [layer.x for layer in layers]),
        "y": _encode_axis(y_encoder, y_arrays),
        "layers": [_encode_layer(layer, x_encoder, y_encoder) for layer in layers],
    }


def _encode_axis(encoder: _AxisEncoder, data_arrays: Sequence[Floats]) -> JsonObject:
    axis = encoder.axis
    if axis.limits:
        limits = encoder.to_coordinates(np.array(axis.limits))
    else:
        coordinates = encoder.to_coordinates(np.concatenate(data_arrays))
        margin = _AUTOMATIC_MARGIN_FRACTION * np.ptp(coordinates)
        limits = np.array([coordinates.min() - margin, coordinates.max() + margin])
    return {
        "label": typeset(axis.label),
        "isLog": axis.is_log,
        "limits": limits.tolist(),
        "ticks": axis.ticks,
        "stepsPerUnit": encoder.steps_per_unit,
    }


def _encode_layer(layer: Layer, x_encoder: _AxisEncoder, y_encoder: _AxisEncoder) -> JsonObject:
    rows = slice(None)
    if isinstance(layer, Points) and layer.burst_names is None:
        rows = slice(None, None, 1 + (len(layer.x) - 1) // _MAX_POINTS_PER_LAYER)
    record: JsonObject = {
        "type": type(layer).__name__,
        "color": layer.color,
        "label": typeset(layer.label),
        "x": _encode_deltas(x_encoder.to_steps(layer.x[rows])),
    }
    if isinstance(layer, ShadedArea):
        record["yLow"] = _encode_deltas(y_encoder.to_steps(layer.y_low))
        record["yHigh"] = _encode_deltas(y_encoder.to_steps(layer.y_high))
        record["opacity"] = layer.opacity
        return record

    record["y"] = _encode_deltas(y_encoder.to_steps(layer.y[rows]))
    match layer:
        case Line():
            record.update(width=layer.width, lineStyle=layer.linestyle, opacity=layer.opacity)
        case TextLabels():
            record.update(texts=list(layer.texts), offset=layer.offset)
        case Points():
            record.update(marker=layer.marker, size=layer.size)
            if layer.x_err is not None:
                record["xErrors"] = _encode_errors(layer.x[rows], layer.x_err[..., rows], x_encoder)
            if layer.y_err is not None:
                record["yErrors"] = _encode_errors(layer.y[rows], layer.y_err[..., rows], y_encoder)
            if layer.burst_names is not None:
                record["burstNames"] = layer.burst_names.tolist()
    return record


def _encode_errors(values: Floats, errors: Floats, encoder: _AxisEncoder) -> list[list[int]]:
    """Encode the lengths of the lower and upper error bars, in steps."""
    lower_errors, upper_errors = np.nan_to_num(np.broadcast_to(errors, (2, len(values))))
    bounds = encoder.to_steps(np.array([values - lower_errors, values + upper_errors]))
    return list(np.abs(bounds - encoder.to_steps(values)).astype(int).tolist())


def _encode_deltas(steps: Floats) -> list[int | None]:
    """Encode each value as its difference from the last finite one, and NaN as None.

    The differences compress to half the size of the values.
    """
    is_finite = ~np.isnan(steps)
    deltas = np.full(len(steps), None)
    deltas[is_finite] = np.diff(steps[is_finite], prepend=0).astype(int)
    return list(deltas.tolist())


def encode_numbers(values: ArrayLike) -> list[float | None]:
    """Round numbers to six significant digits for JSON.

    Parameters
    ----------
    values
        A one-dimensional array.

    Returns
    -------
    list
        Floats, with None for NaN and infinity.
    """
    return [
        float(f"{value:.6g}") if abs(value) < np.inf else None
        for value in np.asarray(values, float).tolist()
    ]


def format_common_flux_unit(bursts: Table) -> str:
    """Format the unit that `CURVE_FLUX_UNIT` stands for in a report.

    Parameters
    ----------
    bursts
        The plateau table.

    Returns
    -------
    str
        The unit of all its light curves, with inline LaTeX, or a phrase if they differ.
    """
    units = set(bursts["flux_unit"].tolist()) - {""}
    return format_latex_unit(units.pop()) if len(units) == 1 else "each curve's unit"


def encode_quantity(quantity: Quantity, flux_unit: str) -> JsonObject:
    """Encode a quantity's declaration.

    Parameters
    ----------
    quantity
        An entry of the registry.
    flux_unit
        The result of `format_common_flux_unit`.

    Returns
    -------
    dict
        Its ``symbol`` and ``unit`` as HTML, and its ``description`` as plain text.
    """
    unit = format_latex_unit(quantity.unit).replace(CURVE_FLUX_UNIT, flux_unit)
    return {
        "symbol": typeset(f"${quantity.symbol}$"),
        "unit": typeset(unit),
        "description": quantity.description,
    }
