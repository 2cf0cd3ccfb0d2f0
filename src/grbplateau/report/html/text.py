"""The report's prose, for a reader who has no other documentation. It may hold inline LaTeX."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from astropy.table import Row, Table

from grbplateau.core.burst_names import format_name_list
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.quantities import QUANTITIES, format_latex_unit, get_symbol, is_quotable
from grbplateau.core.tables import mask_unquotable
from grbplateau.cosmology import CosmologyFit
from grbplateau.distances import Distances
from grbplateau.distances.posterior import FIXED_METHOD
from grbplateau.relations import RelationFit
from grbplateau.report.charts.labels import strip_math_delimiters
from grbplateau.report.charts.physics import ISOTROPIC_BEAMING_DEGREES
from grbplateau.report.html.column_names import replace_column_names
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.messages import format_count

_MAX_LISTED_NAMES = 12
_MIN_TWO_DECIMAL_ERROR = 0.01
"""A smaller error is written with three decimals, so that it does not round to zero."""
_STATUS_PHRASES: dict[str, str] = {
    FitStatus.OK: "with a measured plateau (status “ok”)",
    FitStatus.NO_PLATEAU: "with no plateau",
    FitStatus.POOR_FIT: "with a poor fit",
    FitStatus.TOO_FEW_POINTS: "with too few points",
    FitStatus.FAILED: "that could not be read or fitted",
}
_CLASS_PHRASES = {
    "good": "with neither flares nor a late break (class “good”)",
    "flares": "with flares",
    "break": "with a late break",
    "flares+break": "with flares and a late break",
}
_PROBE_NAMES = {
    "pantheon+": "Pantheon+ supernovae",
    "union3": "Union3 supernovae",
    "ohd": "H(z) measurements",
}
_DISTANCE_METHOD_NAMES = {
    "bnn": "a Bayesian neural network",
    "gp": "a Gaussian process",
    "ann": "an ensemble of neural networks",
}
_SHAPE_DESCRIPTIONS = {
    "w07": "a flat plateau and one decay",
    "w07-rise": "a rise, a flat plateau and one decay",
    "broken": "sharp breaks",
    "smoothly-broken": "smooth breaks",
}
_DECAY_SUMMARY_QUANTITIES = ("log_ta", "log_fa", "alpha", "alpha_plateau", "alpha_decay", "log_la")
_DROP_SUMMARY_QUANTITIES = (
    "log_tb",
    "log_fb",
    "alpha_plateau",
    "alpha_decay",
    "log_tb_rest",
    "log_lb",
)


def _define_quantity(name: str, *, with_unit: bool = True) -> str:
    """Format a clause such as ``$L_a$ is the isotropic luminosity at $T_a$, in erg/s``."""
    quantity = QUANTITIES[name]
    description = quantity.description.replace(" Ta", f" ${QUANTITIES['log_ta'].base_symbol}$")
    clause = f"${quantity.base_symbol}$ is the {description}"
    if with_unit and quantity.unit:
        return f"{clause}, in {format_latex_unit(quantity.unit)}"
    return clause


RELATIONS_PARAGRAPH = (
    f"In the Dainotti relations, {_define_quantity('log_la')}, and "
    f"{_define_quantity('log_t_rest')}: "
    f"${QUANTITIES['log_t_rest'].base_symbol} = {QUANTITIES['log_ta'].base_symbol}/(1+z)$. "
    f"In the 3D relation, {_define_quantity('log_lpeak', with_unit=False)} (its brightest second). "
    f"{_define_quantity('sigma_int')}, in dex, in excess of the measurement errors. "
    "Each fit models the selection against faint plateaus, outliers, and a redshift trend that may "
    f"be nonlinear; ${get_symbol('k')}$ is that trend's mean slope."
)
"""The summary's paragraph on the relations."""

PHYSICS_PARAGRAPH = (
    r"The flux is proportional to $t^{-\alpha}\,\nu^{-\beta}$. A closure relation is the relation "
    r"between $\alpha$ and $\beta$ that a fireball model predicts for a segment; it is consistent "
    r"with the data if it lies within $2\sigma$. $p$ is the power-law index of the electron energy "
    r"distribution, and the injected power is proportional to $t^{-q}$. A magnetar's period and "
    "field are those of the dipole spin-down law that best fits the afterglow."
)
"""The introduction of the physics section."""


def describe_method(table: Table, input_names: Sequence[str]) -> list[str]:
    """Describe the data and the afterglow model, and define the plateau's parameters.

    Parameters
    ----------
    table
        The plateau table.
    input_names
        The files or data sets that were read, if any.

    Returns
    -------
    list of str
        Paragraphs for `Report.method`.
    """
    shape = str(table["shape"][0])
    if table["method"][0] == "posterior":
        model = "a power law with any number of breaks"
        if shape in _SHAPE_DESCRIPTIONS:
            model += f", restricted to {_SHAPE_DESCRIPTIONS[shape]}"
        model += ", together with its flares"
    else:
        model = f"a curve with {_SHAPE_DESCRIPTIONS.get(shape, shape)}, by least squares"
    curves = format_count(len(table), "afterglow light curve")
    if input_names:
        curves += f" from {format_name_list(input_names)}"
    paragraph = (
        f"This report covers {curves}. Each was fitted with {model}. "
        "A plateau is a time interval of shallow decay that is followed by a steeper decay. "
        f"{_define_quantity('log_ta', with_unit=False)}, measured from the trigger, and "
        f"{_define_quantity('log_fa', with_unit=False)}. The flux then decays as "
        f"$t^{{-{get_symbol('alpha')}}}$. These are the parameters of the W07 curve "
        "(Willingale et al. 2007)."
    )
    if np.any(table["ending"] == Ending.DROP):
        paragraph += (
            " That curve does not describe a plateau that ends in a drop, for which the report "
            f"gives the time ${QUANTITIES['log_tb'].base_symbol}$ and the flux "
            f"${QUANTITIES['log_fb'].base_symbol}$ of the break instead."
        )
    return [paragraph]


def describe_plateau_counts(table: Table) -> list[str]:
    """Count the bursts by status and by class, and name those that the user excluded.

    Parameters
    ----------
    table
        The plateau table.

    Returns
    -------
    list of str
        Items for `Report.results`.
    """
    items = [f"Bursts: {_format_counts(table['status'].tolist(), _STATUS_PHRASES)}."]
    class_counts = _format_counts(table["morphology"].tolist(), _CLASS_PHRASES)
    if class_counts:
        items.append(
            f"Plateaus: {class_counts}. {table['platinum'].sum()} pass the Platinum cuts, which "
            "require a long, flat, well-sampled plateau without flares."
        )
    excluded_names = table["name"][table["excluded"]].tolist()
    if excluded_names:
        names = format_name_list(excluded_names, _MAX_LISTED_NAMES)
        items.append(f"Excluded by the user's choice: {names}.")
    return items


def _format_counts(values: Sequence[str], phrases: Mapping[str, str]) -> str:
    counts = Counter(values)
    return ", ".join(f"{counts[key]} {phrase}" for key, phrase in phrases.items() if counts[key])


def describe_each_burst(table: Table) -> list[str]:
    """State the status and the main estimates of each of a few bursts.

    Parameters
    ----------
    table
        The plateau table, with any columns of the physics table.

    Returns
    -------
    list of str
        One item of `Report.results` for each burst. A drop has the values at its break.
    """
    return [_describe_burst(row) for row in mask_unquotable(table)]


def _describe_burst(row: Row) -> str:
    phrase = _STATUS_PHRASES[row["status"]]
    names: Sequence[str] = _DECAY_SUMMARY_QUANTITIES
    if not is_quotable("log_ta", row["ending"]):
        names = _DROP_SUMMARY_QUANTITIES
        subject = "a plateau" if row["status"] == FitStatus.OK else "a poor fit of a plateau"
        phrase = f"with {subject} that ends in a drop"
    estimates = [
        _format_estimate(name, row[name], row[f"{name}_err"])
        for name in names
        if name in row.colnames and np.isfinite(row[name])
    ]
    heading = f"{strip_math_delimiters(row['name'])}, {phrase}"
    return f"{heading}: {', '.join(estimates)}." if estimates else f"{heading}."


def _format_estimate(name: str, value: float, error: float) -> str:
    decimal_count = 3 if error < _MIN_TWO_DECIMAL_ERROR else 2
    return rf"${get_symbol(name)} = {value:.{decimal_count}f} \pm {error:.{decimal_count}f}$"


def describe_plateau_caveats(table: Table, gap_model_name: str) -> list[str]:
    """Describe the coverage of the plateaus' errors, and the role of reconstructed points.

    Parameters
    ----------
    table
        The plateau table.
    gap_model_name
        The model that filled the gaps.

    Returns
    -------
    list of str
        Items for the report's caveats.
    """
    if table["method"][0] == "posterior":
        errors = (
            "Errors are 68% credible intervals. On simulations with the shapes of real bursts, "
            "their coverage is close to nominal. The intervals of a flare's width and of a drop's "
            "decay index are too narrow."
        )
    else:
        errors = (
            "Errors are from least squares. They are valid only if each curve was trimmed to the "
            "time interval that the fitted shape describes."
        )
    return [
        errors,
        f"Points added in gaps are predictions of the model “{gap_model_name}”. No fit uses them.",
    ]


def format_distance_source(name: str, method: str) -> str:
    """Name the source of distances in words.

    Parameters
    ----------
    name
        The probe or the cosmology.
    method
        The reconstruction method, or ``fixed`` for a cosmology.

    Returns
    -------
    str
        Such as ``the Planck18 cosmology`` or ``Pantheon+ supernovae``.
    """
    return f"the {name} cosmology" if method == FIXED_METHOD else _PROBE_NAMES.get(name, name)


def describe_distances(distances: Distances) -> str:
    """Describe the source, method and redshift range of distances.

    Parameters
    ----------
    distances
        A reconstruction or a fixed cosmology.

    Returns
    -------
    str
        One paragraph.
    """
    source = format_distance_source(distances.probe, distances.method)
    if distances.method == FIXED_METHOD:
        return f"The distances are those of {source}."
    return (
        f"The distances are reconstructed from {source} by "
        f"{_DISTANCE_METHOD_NAMES[distances.method]}, with no cosmological model assumed. Their "
        f"redshift range ends at $z$ = {distances.z_max:.3g}, and they are not extrapolated."
    )


def format_relation_title(fit: RelationFit) -> str:
    """Name a fit by its relation and its distances.

    Parameters
    ----------
    fit
        A relation fit.

    Returns
    -------
    str
        Such as ``3D relation on Pantheon+ supernovae``.
    """
    return f"{fit.relation.name} relation on {format_distance_source(fit.distances, fit.method)}"


def format_equation(fit: RelationFit) -> str:
    """Write a relation as an equation with its fitted coefficients.

    Parameters
    ----------
    fit
        A relation fit.

    Returns
    -------
    str
        A sentence with the equation and its scatter; for a poor fit, the reason instead.
    """
    if fit.status == FitStatus.POOR_FIT:
        return (
            "Not measured, since the relation does not describe these bursts: "
            f"{replace_column_names(fit.reason)}."
        )
    estimates = fit.estimates
    predictors = {
        slope: rf"\log {variable.symbol}" for slope, variable in fit.relation.predictors.items()
    }
    if "k" in estimates:
        predictors["k"] = r"\log(1 + z)"
    intercept_sign = "-" if estimates["c0"].value < 0 else ""
    right_side = intercept_sign + _format_absolute_estimate(estimates["c0"])
    for slope, predictor in predictors.items():
        sign = "-" if estimates[slope].value < 0 else "+"
        right_side += f" {sign} {_format_absolute_estimate(estimates[slope])} {predictor}"
    scatter = estimates["sigma_int"]
    return (
        rf"$\log {fit.relation.response.symbol} = {right_side}$, with "
        f"{_format_estimate('sigma_int', scatter.value, scatter.err)}."
    )


def _format_absolute_estimate(estimate: Estimate) -> str:
    return rf"({abs(estimate.value):.2f} \pm {estimate.err:.2f})"


def describe_sample(fit: RelationFit) -> str:
    """Describe a fit's bursts, and the part of the redshift trend that its equation omits.

    Parameters
    ----------
    fit
        A relation fit.

    Returns
    -------
    str
        One paragraph, with the counts of omitted bursts and the names of the outliers.
    """
    exclusions = replace_column_names(fit.sample.format_exclusions())
    sentences = [f"{len(fit.sample)} bursts.", f"Left out: {exclusions}."]
    if fit.outliers:
        sentences.append(f"Probable outliers: {format_name_list(fit.outliers, _MAX_LISTED_NAMES)}.")
    if "k" in fit.draws:
        linear_trend = fit.estimates["k"].value * fit.sample.log_dilation
        deviation = np.std(fit.bursts["evolution"].value - linear_trend)
        sentences.append(
            f"The fitted redshift trend deviates from the linear term by {deviation:.2f} dex rms."
        )
    return " ".join(sentences)


def describe_relation_caveats(fits: Sequence[RelationFit]) -> list[str]:
    """Describe the assumptions and limits of relation fits.

    Parameters
    ----------
    fits
        At least one fit.

    Returns
    -------
    list of str
        Items for the report's caveats.
    """
    caveats = []
    if any(fit.method != FIXED_METHOD for fit in fits):
        caveats.append(
            "Relations calibrated on supernovae or $H(z)$ assume no cosmology, but use only the "
            "bursts within the redshift range of those data."
        )
    if any(fit.method == FIXED_METHOD for fit in fits):
        caveats.append(
            "Relations on a named cosmology use bursts at every redshift, and cannot test that "
            "cosmology."
        )
    if any(fit.dim == 2 for fit in fits):
        caveats.append(
            "Much of the 2D relation's redshift trend is a selection effect of the satellite's "
            "trigger, not evolution."
        )
    if fits[0].sample.absorbed:
        caveats.append("Every luminosity is from absorbed fluxes, and so is too low.")
    return caveats


def describe_matter_density(fit: CosmologyFit) -> str:
    """State the constraint on omega_m, with its 95% credible interval unless the fit is poor.

    Parameters
    ----------
    fit
        A cosmology fit.

    Returns
    -------
    str
        One or two sentences.
    """
    statement = replace_column_names(fit.statement()).replace(" -", " −")
    text = f"The {QUANTITIES['omega_m'].description} {statement}."
    if fit.relation is not None and fit.relation.status == FitStatus.POOR_FIT:
        return text
    estimate = fit.estimates["omega_m"]
    return f"{text} Its 95% credible interval is {estimate.lo95:.2f} to {estimate.hi95:.2f}."


def describe_assumptions(physics: Table) -> str:
    """State the assumptions behind the luminosities, magnetars and jet angles.

    Parameters
    ----------
    physics
        The physics table, whose rows share their assumptions.

    Returns
    -------
    str
        One item for the report's caveats.
    """
    row = physics[0]
    is_isotropic = np.isclose(row["beaming"], ISOTROPIC_BEAMING_DEGREES)
    beaming = "isotropic emission" if is_isotropic else f"beaming within {row['beaming']:g}°"
    return (
        f"Luminosities assume the distances of {row['distances']}. Magnetars assume an efficiency "
        f"of {row['efficiency']:g}, {beaming}, a radius of {row['radius']:g} km and a moment of "
        f"inertia of {row['inertia']:g}×10$^{{45}}$ g cm$^2$. Jet angles assume a density of "
        f"{row['density']:g} cm$^{{-3}}$ and a prompt efficiency of {row['prompt_efficiency']:g}. "
        "The errors do not include the uncertainty of these assumptions."
    )
