"""The declaration of a relation: a response and its predictors, each measured from a catalogue.

Every variable is a base-10 logarithm. The likelihood, the tables and the figures all follow from
these declarations.
"""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from grbplateau.core.catalog import Catalog
from grbplateau.core.quantities import QUANTITIES, format_latex_unit
from grbplateau.core.rest_frame import (
    compute_plateau_conversion,
    compute_prompt_conversion,
    log_time_dilation,
    to_log10,
)
from grbplateau.errors import InputError
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice, check_type, to_strings


class Measurement(NamedTuple):
    """The values of one variable. Each is an array of shape (burst_count,), or one number for all.

    Attributes
    ----------
    observed
        log10 of the value in the observer frame.
    error
        The total one-sigma error in dex, including that of `to_rest`.
    to_rest
        The term that is added to convert `observed` to the rest frame, apart from the distance.
    """

    observed: Floats
    error: Floats
    to_rest: Floats


@dataclass(frozen=True, kw_only=True)
class Variable:
    """A quantity of each burst: ``observed + to_rest + area_power * log10(4 pi dL^2 / cm2)``.

    Parameters
    ----------
    name
        Its column name in tables.
    symbol, unit
        The LaTeX symbol (math mode) and unit (text mode) of the logarithm's argument.
    needs
        The catalogue columns that it requires. A burst that lacks one is excluded.
    measure
        Computes its `Measurement` from a catalogue of bursts that have those columns. A fit can be
        pickled only if this function is defined at the top level of a module.
    area_power
        1 for a luminosity or an energy; 0 for a quantity that does not depend on distance.
    triggers
        Whether the satellite triggers on it. The likelihood is conditional on the predictors, so
        the trigger cannot bias a relation that has such a predictor.
    """

    name: str
    symbol: str
    unit: str = ""
    needs: tuple[str, ...]
    measure: Callable[[Catalog], Measurement]
    area_power: int = 0
    triggers: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", to_strings(self.needs, "needs", separator=None))
        if not callable(self.measure):
            raise InputError(f"measure must be a function, got {reprlib.repr(self.measure)}")


@dataclass(frozen=True, kw_only=True)
class Relation:
    """The response is ``c0`` plus each slope times its predictor, with scatter ``sigma_int``.

    Parameters
    ----------
    name
        Its label in tables and file names.
    response
        The dependent variable, to which the flux limit applies.
    predictors
        The independent variables, by the names of their slopes. The first one's errors may be
        correlated with the response's, and the flux limit may depend on it.
    covariance
        Computes the covariance of those two errors from a catalogue, shape (burst_count,).
    """

    name: str
    response: Variable
    predictors: Mapping[str, Variable]
    covariance: Callable[[Catalog], Floats] | None = None

    def __post_init__(self) -> None:
        check_type(self.response, Variable, "response")
        if not (isinstance(self.predictors, Mapping) and self.predictors):
            raise InputError(
                f"predictors must map slope names to Variables, got {reprlib.repr(self.predictors)}"
            )
        for slope_name, predictor in self.predictors.items():
            check_type(predictor, Variable, f"predictors[{slope_name!r}]")

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Pickle a built-in relation by name, so that it keeps its identity."""
        if RELATIONS.get(self.name.lower()) is self:
            return choose_relation, (self.name, None)
        return super().__reduce_ex__(protocol)

    @property
    def dim(self) -> int:
        """The number of variables."""
        return len(self.variables)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The response, and then the predictors."""
        return self.response, *self.predictors.values()

    @property
    def needs(self) -> tuple[str, ...]:
        """Every catalogue column that a burst must have."""
        column_names = [name for variable in self.variables for name in variable.needs]
        return tuple(dict.fromkeys(["redshift", *column_names]))

    def compute_distance_coefficient(self, slopes: Mapping[str, Floats]) -> Floats:
        """Compute the derivative of a residual with respect to log10(4 pi dL^2).

        Parameters
        ----------
        slopes
            Draws of each slope by name, all of one shape. Other keys are ignored.

        Returns
        -------
        numpy.ndarray
            The derivative for each draw: 1 for the 2D relation, and 1 - b for the 3D relation.
        """
        predictor_power = sum(
            slopes[name] * predictor.area_power for name, predictor in self.predictors.items()
        )
        return np.asarray(self.response.area_power - predictor_power)


def log_stretch(catalog: Catalog) -> Floats:
    """Compute each burst's time dilation, for the `Measurement` of a user's variable.

    Parameters
    ----------
    catalog
        The bursts.

    Returns
    -------
    numpy.ndarray
        log10(1 + z), shape (len(catalog),). Subtract it from a log time to get the rest frame's.
    """
    return log_time_dilation(catalog.redshift)


def in_dex(value: ArrayLike, error: ArrayLike) -> tuple[Floats, Floats]:
    """Convert a column and its error to dex, for the `Measurement` of a user's variable.

    Parameters
    ----------
    value, error
        Positive values and their one-sigma errors, in one unit. An error of NaN is taken as 0.

    Returns
    -------
    log_value, log_error : numpy.ndarray
        log10 of the value, and its error to first order.
    """
    return to_log10(np.asarray(value, dtype=float), np.asarray(error, dtype=float))


def _measure_plateau_luminosity(catalog: Catalog) -> Measurement:
    """Measure La from the unabsorbed flux, by Eq. 6 of Aurpa, Habib and Rani."""
    conversion = compute_plateau_conversion(catalog)
    return Measurement(
        observed=catalog.log_fa + conversion.log_absorption,
        error=np.hypot(catalog.log_fa_err, conversion.error),
        to_rest=conversion.log_k_correction,
    )


def _measure_plateau_time(catalog: Catalog) -> Measurement:
    return Measurement(catalog.log_ta, catalog.log_ta_err, -log_time_dilation(catalog.redshift))


def _compute_plateau_covariance(catalog: Catalog) -> Floats:
    return catalog.ta_fa_corr * catalog.log_ta_err * catalog.log_fa_err


def _measure_peak_luminosity(catalog: Catalog) -> Measurement:
    """Measure Lpeak by Eq. 12 of Aurpa, Habib and Rani, with the prompt emission's spectrum."""
    log_flux, log_flux_error = to_log10(catalog.peak_flux, catalog.peak_flux_err)
    conversion = compute_prompt_conversion(catalog)
    error = np.hypot(log_flux_error, conversion.error)
    return Measurement(log_flux, error, conversion.log_k_correction)


def _measure_isotropic_energy(catalog: Catalog) -> Measurement:
    log_fluence, error = to_log10(catalog.bolometric_fluence, catalog.bolometric_fluence_err)
    return Measurement(log_fluence, error, -log_time_dilation(catalog.redshift))


def _measure_peak_energy(catalog: Catalog) -> Measurement:
    log_energy_rest, error = to_log10(catalog.ep_rest, catalog.ep_rest_err)
    log_dilation = log_time_dilation(catalog.redshift)
    return Measurement(log_energy_rest - log_dilation, error, log_dilation)


def _declare_variable(
    name: str,
    measure: Callable[[Catalog], Measurement],
    *,
    needs: tuple[str, ...],
    area_power: int = 0,
    triggers: bool = False,
) -> Variable:
    """Declare a variable whose symbol and unit are in the quantity registry."""
    quantity = QUANTITIES[name]
    return Variable(
        name=name,
        symbol=quantity.base_symbol,
        unit=format_latex_unit(quantity.unit),
        needs=needs,
        measure=measure,
        area_power=area_power,
        triggers=triggers,
    )


LOG_LA = _declare_variable(
    "log_la",
    _measure_plateau_luminosity,
    needs=("photon_index", "log_fa", "log_fa_err"),
    area_power=1,
)
LOG_T_REST = _declare_variable("log_t_rest", _measure_plateau_time, needs=("log_ta", "log_ta_err"))
LOG_LPEAK = _declare_variable(
    "log_lpeak",
    _measure_peak_luminosity,
    needs=("peak_flux", "prompt_photon_index"),
    area_power=1,
    triggers=True,
)
LOG_EISO = _declare_variable(
    "log_eiso", _measure_isotropic_energy, needs=("bolometric_fluence",), area_power=1
)
LOG_EP_REST = _declare_variable("log_ep_rest", _measure_peak_energy, needs=("ep_rest",))

DAINOTTI_2D = Relation(
    name="2D", response=LOG_LA, predictors={"a": LOG_T_REST}, covariance=_compute_plateau_covariance
)
DAINOTTI_3D = Relation(
    name="3D",
    response=LOG_LA,
    predictors={"a": LOG_T_REST, "b": LOG_LPEAK},
    covariance=_compute_plateau_covariance,
)
AMATI = Relation(name="Amati", response=LOG_EISO, predictors={"a": LOG_EP_REST})
RELATIONS = {relation.name.lower(): relation for relation in (DAINOTTI_2D, DAINOTTI_3D, AMATI)}
"""The built-in relations, by lower-case name."""
_DAINOTTI_BY_DIMENSION = {2: DAINOTTI_2D, 3: DAINOTTI_3D}


def choose_relation(relation: str | Relation | None, dim: int | None) -> Relation | None:
    """Resolve the ``relation`` and ``dim`` arguments, of which at most one may be given.

    Parameters
    ----------
    relation
        A declaration, or the name of a built-in relation in any letter case.
    dim
        2 or 3, for the Dainotti relation of that dimension.

    Returns
    -------
    Relation or None
        None if both arguments are None.
    """
    if dim is not None:
        check_choice(dim, _DAINOTTI_BY_DIMENSION, "`dim`")
        if relation is not None:
            raise InputError("`dim` and `relation` cannot be given together")
        return _DAINOTTI_BY_DIMENSION[dim]
    if relation is None or isinstance(relation, Relation):
        return relation
    if isinstance(relation, str) and relation.lower() in RELATIONS:
        return RELATIONS[relation.lower()]
    raise InputError(
        f"`relation` must be one of {', '.join(RELATIONS)} or a Relation, "
        f"got {reprlib.repr(relation)}"
    )
