"""The labels that record the origin of values, and the references to cite for each."""

from collections.abc import Iterable

# Labels in the ``source`` and ``*_source`` columns.
XRT_CATALOG = "UKSSDC"
XRT_AVERAGE = "UKSSDC time average"
XRT_SEGMENT = "UKSSDC segment"
BAT_CATALOG = "BAT catalogue"
BURST_CLASSES = "narendra classes"
SERVICE_SPECTRUM = "UKSSDC service"
SERVICE_TABLE = "NASA Swift table"
BURST_ANALYSER = "UKSSDC burst analyser"

# Labels of the methods that a run can use.
PLATEAUS = "plateau fits"
GAP_FILLING = "gap filling"
CLOSURE = "closure relations"
MAGNETARS = "magnetars"
JETS = "jet angles"

_KAUSHAL_2026 = (
    "Kaushal, A., et al. 2026, Multi-Model Framework for Reconstructing Gamma-Ray Burst Light "
    "Curves, JHEAp, 51, 100519"
)
_EVANS_2009 = (
    "Evans, P. A., et al. 2009, Methods and results of an automatic analysis of a complete sample "
    "of Swift-XRT observations of GRBs, MNRAS, 397, 1177"
)
_NARENDRA_2025 = (
    "Narendra, A., et al. 2025, Gamma-ray burst redshift estimation using machine learning and the "
    "associated web app, A&A, 698, A92"
)
_XRT_SPECTRA_CITATION = ("X-ray spectra and redshifts", [_EVANS_2009])
_PLANCK_2020 = (
    "Planck Collaboration 2020, Planck 2018 results. VI. Cosmological parameters, A&A, 641, A6"
)
_PLANCK_2016 = (
    "Planck Collaboration 2016, Planck 2015 results. XIII. Cosmological parameters, A&A, 594, A13"
)
_CITATIONS: dict[str, tuple[str, list[str]]] = {
    PLATEAUS: (
        "The plateau's shape, and the Swift curves on which the priors and the gap model are trained",
        [
            "Willingale, R., et al. 2007, Testing the Standard Fireball Model of Gamma-Ray Bursts "
            "Using Late X-Ray Afterglows Measured by Swift, ApJ, 662, 1093",
            "Evans, P. A., et al. 2007, An online repository of Swift/XRT light curves of "
            "gamma-ray bursts, A&A, 469, 379",
            _EVANS_2009,
            "The curves are from the UK Swift Science Data Centre at the University of "
            "Leicester, which asks to be acknowledged.",
        ],
    ),
    GAP_FILLING: ("Gap filling", [_KAUSHAL_2026]),
    "swift-545": ("The trimmed curves", [_KAUSHAL_2026]),
    XRT_CATALOG: _XRT_SPECTRA_CITATION,
    XRT_AVERAGE: _XRT_SPECTRA_CITATION,
    XRT_SEGMENT: _XRT_SPECTRA_CITATION,
    SERVICE_SPECTRUM: _XRT_SPECTRA_CITATION,
    BURST_ANALYSER: (
        "Unabsorbed curves",
        ["Evans, P. A., et al. 2010, The Swift Burst Analyser. I, A&A, 519, A102"],
    ),
    BAT_CATALOG: (
        "Redshifts and prompt emission",
        [
            "Lien, A., et al. 2016, The Third Swift Burst Alert Telescope Gamma-Ray Burst "
            "Catalog, ApJ, 829, 7"
        ],
    ),
    SERVICE_TABLE: (
        "Recent redshifts and prompt emission",
        ["NASA's Swift GRB table, as the UKSSDC serves it"],
    ),
    BURST_CLASSES: ("Burst classes", [_NARENDRA_2025]),
    "narendra": ("Redshifts, spectra and prompt emission", [_NARENDRA_2025]),
    "platinum": (
        "The Platinum sample",
        ["Cao, S., Dainotti, M., and Ratra, B. 2022, MNRAS, 512, 439"],
    ),
    CLOSURE: (
        "Closure relations",
        [
            "Zhang, B., et al. 2006, Physical Processes Shaping Gamma-Ray Burst X-Ray Afterglow "
            "Light Curves, ApJ, 642, 354",
            "Racusin, J. L., et al. 2009, Jet Breaks and Energetics of Swift Gamma-Ray Burst "
            "X-Ray Afterglows, ApJ, 698, 43",
        ],
    ),
    MAGNETARS: (
        "Magnetars",
        [
            "Zhang, B., and Mészáros, P. 2001, Gamma-Ray Burst Afterglow with Continuous Energy "
            "Injection, ApJ, 552, L35",
            "Rowlinson, A., et al. 2013, Signatures of magnetar central engines in short GRB "
            "light curves, MNRAS, 430, 1061",
        ],
    ),
    JETS: ("Jet angles", ["Frail, D. A., et al. 2001, Beaming in Gamma-Ray Bursts, ApJ, 562, L55"]),
    "2D": (
        "The 2D relation, and its calibration",
        [
            "Dainotti, M. G., Cardone, V. F., and Capozziello, S. 2008, A time-luminosity correlation "
            "for gamma-ray bursts in the X-rays, MNRAS, 391, L79",
            "Aurpa, N. B., Habib, A. D., and Rani, N., Revisiting 2D and 3D Dainotti Correlations "
            "for GRBs Using Bayesian Neural Networks",
        ],
    ),
    "3D": (
        "The 3D relation",
        [
            "Dainotti, M. G., Postnikov, S., Hernandez, X., and Ostrowski, M. 2016, A Fundamental "
            "Plane for Long Gamma-Ray Bursts with X-Ray Plateaus, ApJ, 825, L20"
        ],
    ),
    "pantheon+": (
        "Supernova distances",
        [
            "Scolnic, D., et al. 2022, The Pantheon+ Analysis: The Full Data Set and Light-curve "
            "Release, ApJ, 938, 113",
            "Brout, D., et al. 2022, The Pantheon+ Analysis: Cosmological Constraints, ApJ, 938, 110",
        ],
    ),
    "union3": (
        "Supernova distances",
        ["Rubin, D., et al. 2025, Union through UNITY, ApJ, 986, 231"],
    ),
    "ohd": (
        "H(z) and its systematic errors",
        [
            "Cao, S., and Ratra, B. 2023, Phys. Rev. D, 107, 103521",
            "Moresco, M., et al. 2020, ApJ, 898, 82",
        ],
    ),
    "Planck18": ("The Planck18 cosmology", [_PLANCK_2020]),
    "Planck15": ("The Planck15 cosmology", [_PLANCK_2016]),
    "WMAP9": ("The WMAP9 cosmology", ["Hinshaw, G., et al. 2013, ApJS, 208, 19"]),
}
"""The topic and the references for each label, in the order in which a report lists them."""


def get_citations(labels: Iterable[str]) -> dict[str, list[str]]:
    """Look up the references for the data and methods that a run used.

    Parameters
    ----------
    labels
        Source labels, method labels and names of data sets. Others, such as a user's file, are
        ignored.

    Returns
    -------
    dict
        The references, by topic.
    """
    used_labels = set(labels)
    return dict(citation for label, citation in _CITATIONS.items() if label in used_labels)
