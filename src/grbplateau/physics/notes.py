"""The reasons why a burst's physics is incomplete, and the caveats of what was derived."""

from enum import Enum

from grbplateau.core.rest_frame import MissingInput


class PhysicsNote(Enum):
    """One reason or caveat. Each value is the template of its text in `Physics.notes`."""

    UNUSABLE_FIT = "{fit_reason}"
    LEAST_SQUARES_FIT = "no physics: a least-squares fit has no posterior draws"
    NOT_XRAY = "no physics: an X-ray light curve is required, but the regime is {regime}"
    UNKNOWN_REGIME = (
        "no physics: an X-ray light curve is required, but the regime is unknown "
        "(set the light curve's `band`, such as 0.3-10 keV)"
    )

    NO_CLOSURE = "no closure relations: the photon index is missing"
    NO_PHOTON_INDEX_ERROR = (
        "the photon index has no tabulated error, so only its rounding error is used"
    )

    NO_REDSHIFT = "no luminosity: the redshift is missing"
    REDSHIFT_OUT_OF_RANGE = (
        "no luminosity: the redshift {redshift:g} is outside the range of {distances}"
    )
    NO_PHOTON_INDEX = "no luminosity: the photon index is missing"
    NOT_ENERGY_FLUX = "no luminosity: the flux unit is {flux_unit}, not erg/cm2/s"
    NO_ABSORPTION_FACTOR = (
        "no luminosity: the flux is absorbed and absorption_factor is missing (supply it, use "
        "the swift burst table, or accept absorbed fluxes with `absorbed`)"
    )
    ASSUMED_UNABSORBED = "the flux kind is unknown, so the flux is assumed to be unabsorbed"
    ABSORBED_FLUX = "the flux is not corrected for absorption, so the luminosities are too low"

    POOR_DIPOLE = "the dipole spin-down model is a poor fit to the afterglow"

    NO_PROMPT_ENERGY = "no jet angle: fluence and eiso are both missing"
    NO_DECAY_PHOTON_INDEX = "no jet angle: the photon index of the normal decay is missing"
    NO_SPHERICAL_DECAY = "no jet angle: the decay is steeper than every spherical closure relation"
    BAND_LIMITED_EISO = "Eiso is computed from the fluence, without a bolometric correction"
    AMBIGUOUS_JET_BREAK = (
        "the jet break is ambiguous: the late decay also satisfies a spherical closure relation"
    )


NOTE_BY_MISSING_INPUT = {
    MissingInput.XRAY_BANDPASS: PhysicsNote.NOT_XRAY,
    MissingInput.REDSHIFT: PhysicsNote.NO_REDSHIFT,
    MissingInput.PHOTON_INDEX: PhysicsNote.NO_PHOTON_INDEX,
    MissingInput.ENERGY_FLUX: PhysicsNote.NOT_ENERGY_FLUX,
    MissingInput.ABSORPTION_FACTOR: PhysicsNote.NO_ABSORPTION_FACTOR,
}
