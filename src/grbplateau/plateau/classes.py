"""The four morphology classes of afterglow in Kaushal et al. (2026), section 2.2."""

MORPHOLOGY_CLASSES = ("good", "flares", "break", "flares+break")


def get_morphology_class(*, flares: bool, late_break: bool) -> str:
    """Look up the class of an afterglow from its features.

    Parameters
    ----------
    flares
        Whether it has flares or bumps.
    late_break
        Whether it has another break after the end of the plateau.

    Returns
    -------
    str
        One of `MORPHOLOGY_CLASSES`.
    """
    if flares:
        return "flares+break" if late_break else "flares"
    return "break" if late_break else "good"
