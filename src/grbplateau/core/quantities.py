"""The quantity registry: each reported quantity's symbol, unit, description, range and validity.

Result tables, LaTeX tables, figures, the terminal and the HTML report all read these declarations.
"""

from dataclasses import KW_ONLY, dataclass

from grbplateau.core.fit_status import Ending
from grbplateau.core.ranges import Range

CURVE_FLUX_UNIT = "flux_unit"
"""Stands for the unit of each row's light curve, which the column of this name holds."""

_LATEX_UNITS = {
    "erg/s": "erg s$^{-1}$",
    "erg/cm2": "erg cm$^{-2}$",
    "erg/cm2/s": "erg cm$^{-2}$ s$^{-1}$",
}


@dataclass(frozen=True)
class Quantity:
    """The declaration of one quantity.

    Attributes
    ----------
    name
        Its column name. The prefix ``log_`` marks a base-10 logarithm.
    base_symbol, description, unit
        The LaTeX symbol, meaning and unit; for a logarithm, those of its argument.
    bounds
        The lowest and highest physically valid values, if input is checked against them.
    requires_decay
        Whether it is defined by the W07 curve, which does not describe a plateau that ends in a drop.
    may_be_limit
        Whether it has a ``NAME_limit`` column that marks upper and lower limits.
    """

    name: str
    base_symbol: str
    description: str
    unit: str = ""
    _: KW_ONLY
    bounds: tuple[float, float] | None = None
    requires_decay: bool = False
    may_be_limit: bool = False

    @property
    def is_log(self) -> bool:
        """Whether the values are base-10 logarithms."""
        return self.name.startswith("log_")

    @property
    def symbol(self) -> str:
        """The symbol in LaTeX math mode."""
        return rf"\log {self.base_symbol}" if self.is_log else self.base_symbol

    @property
    def column_unit(self) -> str | None:
        """The astropy unit of its table column; None if it has none that all rows share."""
        if self.is_log or self.unit in ("", "dex") or CURVE_FLUX_UNIT in self.unit:
            return None
        return self.unit.replace("/cm2/s", "/(cm2 s)")  # astropy warns about a second slash.

    @property
    def column_description(self) -> str:
        """The description of its table column, with any unit that the column cannot carry."""
        text = f"log10 of the {self.description}" if self.is_log else self.description
        return f"{text}, in {self.unit}" if self.unit and not self.column_unit else text

    @property
    def valid_range(self) -> Range | None:
        """The `bounds` with their unit."""
        return Range(*self.bounds, "" if self.is_log else self.unit) if self.bounds else None


def _index_by_name(*quantities: Quantity) -> dict[str, Quantity]:
    return {quantity.name: quantity for quantity in quantities}


# fmt: off
PLATEAU_QUANTITIES = _index_by_name(
    Quantity("log_ta", "T_a", "end time of the plateau in the observer frame", "s",
             bounds=(-3, 9), requires_decay=True),
    Quantity("log_fa", "F_a", "flux at the end of the plateau", CURVE_FLUX_UNIT,
             bounds=(-20, -4), requires_decay=True),
    Quantity("alpha", r"\alpha", "decay index after Ta", requires_decay=True),
    Quantity("log_tb", "t_b", "time of the break that ends the plateau", "s", bounds=(-3, 9)),
    Quantity("log_fb", "F_b", "flux at the break that ends the plateau", CURVE_FLUX_UNIT),
    Quantity("alpha_plateau", r"\alpha_\mathrm{plateau}", "decay index of the plateau"),
)
"""Estimated for a burst that has a plateau. The bounds of ``log_fa`` apply to erg/cm2/s only."""

AFTERGLOW_QUANTITIES = _index_by_name(
    Quantity("alpha_decay", r"\alpha_\mathrm{decay}", "index of the normal decay, or of the drop"),
    Quantity("alpha_steep", r"\alpha_\mathrm{steep}", "index of the early steep decay"),
    Quantity("log_t_break", r"t_\mathrm{break}", "time of the late break", "s"),
    Quantity("alpha_late", r"\alpha_\mathrm{late}", "decay index after the late break"),
)
"""Estimated with or without a plateau."""

FIT_QUANTITIES = _index_by_name(
    Quantity("log_t_start", r"t_\mathrm{start}", "start time of the plateau", "s", bounds=(-9, 9)),
    Quantity("t_rise", r"t_\mathrm{rise}", "rise time of the W07 curve", "s", requires_decay=True),
    Quantity("ta_fa_corr", r"\rho", "correlation of log Ta and log Fa", bounds=(-1, 1)),
    Quantity("plateau_length", r"\Delta t", "time from the start of the plateau to Ta", "s"),
    Quantity("inclination", r"\phi", "inclination of the plateau in log flux and log time", "deg"),
    Quantity("plateau_probability", r"P_\mathrm{plateau}", "probability of a plateau"),
    Quantity("n_flares", r"N_\mathrm{flares}", "number of probable flares"),
    Quantity("n_points", "N", "number of detections fitted"),
    Quantity("scatter", "s", "scatter in excess of the errors", "dex"),
)
"""The other numeric columns of the plateau table."""

BURST_QUANTITIES = _index_by_name(
    Quantity("redshift", "z", "redshift", bounds=(1e-4, 25)),
    Quantity("photon_index", r"\Gamma_X", "X-ray photon index", bounds=(1e-3, 8)),
    Quantity("t90", "T_{90}", "duration of the prompt emission", "s", bounds=(1e-3, 1e6)),
    Quantity("absorption_factor", "A_X", "ratio of unabsorbed to observed flux", bounds=(0.5, 1e3)),
    Quantity("peak_flux", r"F_\mathrm{peak}", "one-second peak flux of the prompt emission",
             "erg/cm2/s", bounds=(1e-13, 1e-1)),
    Quantity("log_peak_flux", r"F_\mathrm{peak}", "one-second peak flux of the prompt emission",
             "erg/cm2/s"),
    Quantity("prompt_photon_index", r"\Gamma_\mathrm{peak}", "photon index of the prompt peak",
             bounds=(-5, 10)),
    Quantity("fluence", "S", "fluence of the prompt emission", "erg/cm2", bounds=(1e-11, 0.9)),
    Quantity("bolometric_fluence", r"S_\mathrm{bol}", "bolometric fluence of the prompt emission",
             "erg/cm2", bounds=(1e-11, 0.9)),
    Quantity("eiso", r"E_\mathrm{iso}", "isotropic energy of the prompt emission", "erg",
             bounds=(1e43, 1e57)),
    Quantity("ep_rest", "E_p^*", "spectral peak energy in the rest frame", "keV",
             bounds=(0.1, 1e5)),
)
"""Supplied by a burst table."""

PHYSICS_QUANTITIES = _index_by_name(
    Quantity("log_la", "L_a", "isotropic luminosity at Ta", "erg/s", requires_decay=True),
    Quantity("log_t_rest", "T_a^*", "end time of the plateau in the rest frame", "s",
             requires_decay=True),
    Quantity("log_energy", r"E_\mathrm{plateau}", "isotropic energy of the plateau", "erg"),
    Quantity("log_lb", "L_b", "isotropic luminosity at the break that ends the plateau", "erg/s"),
    Quantity("log_tb_rest", "t_b^*", "rest-frame time of the break that ends the plateau", "s"),
    Quantity("log_t_break_rest", r"t_\mathrm{break}^*", "rest-frame time of the late break", "s"),
    Quantity("log_l0", "L_0", "initial isotropic luminosity of the best-fitting dipole", "erg/s"),
    Quantity("log_tau_rest", r"\tau^*", "rest-frame spin-down time of that dipole", "s"),
    Quantity("dipole_misfit", r"\delta_\mathrm{dipole}", "rms residual about that dipole", "dex"),
    Quantity("magnetar_period", "P_0", "initial spin period of a magnetar", "ms", may_be_limit=True),
    Quantity("magnetar_field", "B_p", "polar field of a magnetar", "G", may_be_limit=True),
    Quantity("log_eiso", r"E_\mathrm{iso}", "isotropic energy of the prompt emission", "erg"),
    Quantity("jet_angle", r"\theta_j", "half-opening angle of the jet", "deg", may_be_limit=True),
)
"""Estimated by `derive_physics`. Luminosities and energies are in the curve's rest-frame band."""

ASSUMPTION_QUANTITIES = _index_by_name(
    Quantity("beaming", r"\theta_m", "assumed half-angle of a magnetar's emission", "deg"),
    Quantity("inertia", "I", "assumed moment of inertia of a magnetar", "1e45 g cm2"),
    Quantity("radius", "R", "assumed radius of a magnetar", "km"),
    Quantity("density", "n", "assumed density of the circumburst medium", "cm-3"),
)

SAMPLE_QUANTITIES = _index_by_name(
    Quantity("log_lpeak", r"L_\mathrm{peak}", "isotropic luminosity of the prompt peak", "erg/s"),
    Quantity("log_ep_rest", "E_p^*", "spectral peak energy in the rest frame", "keV"),
    Quantity("a", "a", "slope of the first predictor"),
    Quantity("b", "b", "slope of the second predictor"),
    Quantity("c0", "C_0", "intercept"),
    Quantity("sigma_int", r"\sigma_\mathrm{int}", "intrinsic scatter"),
    Quantity("k", "k", "slope of the trend in log(1 + z)"),
    Quantity("n", "N", "number of bursts"),
    Quantity("scatter_mag", r"\sigma_\mu", "intrinsic scatter in distance modulus", "mag"),
    Quantity("omega_m", r"\Omega_m", "matter density parameter"),
    Quantity("omega_k", r"\Omega_k", "curvature density parameter"),
    Quantity("w", "w", "equation of state of dark energy"),
    Quantity("w0", "w_0", "present equation of state of dark energy"),
    Quantity("wa", "w_a", "its slope with scale factor"),
    Quantity("h0", "H_0", "Hubble constant", "km/(s Mpc)"),
    Quantity("h_rd", "h r_d", "sound horizon times h", "Mpc"),
)
"""Variables and parameters of relations and of cosmology."""

SEGMENT_QUANTITIES = _index_by_name(
    Quantity("alpha", r"\alpha", "decay index: the flux is proportional to t^-alpha"),
    Quantity("log_t_break", r"t_\mathrm{break}", "time of the break that ends the segment", "s"),
    Quantity("log_f_break", r"F_\mathrm{break}", "flux at which the two asymptotes meet",
             CURVE_FLUX_UNIT),
    Quantity("break_width", r"w_\mathrm{break}", "width of that break in log time", "dex"),
)
"""Columns of the segment table."""

FLARE_QUANTITIES = _index_by_name(
    Quantity("t_peak", r"t_\mathrm{peak}", "peak time of the flare", "s"),
    Quantity("width", r"\mathrm{FWHM}", "full width of the flare at half maximum", "s"),
    Quantity("peak_flux", r"F_\mathrm{peak}", "peak flux of the flare alone", CURVE_FLUX_UNIT),
    Quantity("fluence", "S", "fluence of the flare alone", f"{CURVE_FLUX_UNIT} s"),
)
"""Columns of the flare table."""

CLOSURE_QUANTITIES = _index_by_name(
    Quantity("alpha", r"\alpha", "decay index of the segment"),
    Quantity("photon_index", r"\Gamma_X", "photon index of the segment"),
    Quantity("alpha_expected", r"\alpha_\mathrm{expected}",
             "predicted decay index: without injection, or for a plateau with the best q in 0 to 1"),
    Quantity("p", "p", "electron index that the spectrum implies"),
    Quantity("q", "q", "index of the energy injection t^-q that gives the measured decay index"),
)
"""Estimates in the closure table."""

PREDICTION_QUANTITIES = _index_by_name(
    Quantity("time", "t", "time of the prediction since the trigger", "s"),
    Quantity("last_detection", r"t_\mathrm{last}", "time of the last detection", "s"),
    Quantity("flux", "F", "flux that a measurement without error would give", CURVE_FLUX_UNIT),
    Quantity("threshold", r"F_\mathrm{threshold}", "requested flux threshold", CURVE_FLUX_UNIT),
    Quantity("time_below", r"t_\mathrm{below}", "time from which the flux stays below it", "s"),
)
"""Columns of the prediction table."""
# fmt: on

QUANTITIES = (
    FLARE_QUANTITIES
    | SEGMENT_QUANTITIES
    | PLATEAU_QUANTITIES
    | AFTERGLOW_QUANTITIES
    | FIT_QUANTITIES
    | BURST_QUANTITIES
    | PHYSICS_QUANTITIES
    | ASSUMPTION_QUANTITIES
    | SAMPLE_QUANTITIES
)
"""Every quantity by name. Where a segment or a flare shares a name, the whole burst's is taken."""


def get_symbol(name: str) -> str:
    """Look up a quantity's symbol.

    Parameters
    ----------
    name
        A column or parameter name.

    Returns
    -------
    str
        LaTeX for math mode. An unregistered name is written out in upright type.
    """
    if name in QUANTITIES:
        return QUANTITIES[name].symbol
    return r"\mathrm{" + name.replace("_", r"\ ") + "}"


def format_latex_unit(unit: str) -> str:
    """Format a unit for a figure or a LaTeX table.

    Parameters
    ----------
    unit
        A `Quantity.unit`, or a light curve's unit label such as ``erg/cm2/s``.

    Returns
    -------
    str
        LaTeX for text mode, such as ``erg s$^{-1}$``.
    """
    return _LATEX_UNITS.get(unit, unit)


def is_quotable(name: str, ending: str) -> bool:
    """Decide whether a burst's value may be shown to a reader.

    Machine-readable tables keep every value. The terminal, notebooks, LaTeX and the report apply
    this rule.

    Parameters
    ----------
    name
        The quantity's name.
    ending
        The burst's `Ending`.

    Returns
    -------
    bool
        False for a W07 quantity of a plateau that ends in a drop.
    """
    return not (ending == Ending.DROP and name in QUANTITIES and QUANTITIES[name].requires_decay)
