"""The column aliases: the header spellings that are recognized for each field."""

from functools import cache
from itertools import product

from grbplateau.core.catalog import MISSING_VALUES

Aliases = dict[str, list[str]]
"""The spellings of each field in order of priority, normalized like `headers.Header.key`."""

_COMMON_ERROR_AFFIXES = ["err", "error", "e", "sigma", "sig"]
_ERROR_AFFIXES = [*_COMMON_ERROR_AFFIXES, "unc", "uncertainty", "std", "errors"]
_DELTA_PREFIXES = ["d", "delta"]
_QUALIFIED_ERROR_SUFFIXES = ["errstat", "staterr", "errfinal", "errtot", "errtotal"]
_SYSTEMATIC_PREFIXES = ["sys", "sigmasys", "sigmasyst"]
_SYSTEMATIC_SUFFIXES = [
    "errsys",
    "syserr",
    "sys",
    "sigmasys",
    "errsyst",
    "systerr",
    "syst",
    "sigmasyst",
]
_AFFIXES_BY_SIDE = {
    "hi": ["pos", "hi", "high", "plus", "upper", "up", "max", "positive", "p", "u"],
    "lo": ["neg", "lo", "low", "minus", "lower", "down", "min", "negative", "n", "m", "l"],
}


def build_quantity_aliases(field: str, spellings: str, *, may_be_limit: bool = False) -> Aliases:
    """Generate the aliases of a measured quantity and of its error columns.

    Parameters
    ----------
    field
        The quantity's field name.
    spellings
        The spellings of its value column, separated by spaces.
    may_be_limit
        Also generate spellings of ``FIELD_limit``, which flags values that are only limits.

    Returns
    -------
    dict
        Aliases of ``FIELD``, ``FIELD_err``, ``FIELD_err_sys``, ``FIELD_err_lo``, ``FIELD_err_hi``
        and ``FIELD_limit``, and of ``FIELD_lo`` and ``FIELD_hi``, which hold either interval bounds
        or one-sided errors.
    """
    stems = spellings.split()
    error_spellings = _concatenate_pairs(stems, _ERROR_AFFIXES)
    error_spellings += [affix + stem for stem, affix in product(stems, _ERROR_AFFIXES)]
    error_spellings += _concatenate_pairs(_DELTA_PREFIXES, stems)
    error_spellings += _concatenate_pairs(stems, _QUALIFIED_ERROR_SUFFIXES)

    systematic_spellings = _concatenate_pairs(stems, _SYSTEMATIC_SUFFIXES)
    systematic_spellings += [prefix + stem for stem, prefix in product(stems, _SYSTEMATIC_PREFIXES)]

    limit_spellings = []
    if may_be_limit:
        for stem in stems:
            limit_spellings += [f"l{stem}", f"{stem}limit", f"{stem}flag", f"u{stem}"]

    aliases = {
        field: stems,
        f"{field}_err": error_spellings,
        f"{field}_err_sys": systematic_spellings,
        f"{field}_limit": limit_spellings,
    }
    for side, side_affixes in _AFFIXES_BY_SIDE.items():
        bound_suffixes = [affix for affix in side_affixes if len(affix) > 1]
        aliases[f"{field}_{side}"] = _concatenate_pairs(stems, bound_suffixes)
        aliases[f"{field}_err_{side}"] = _generate_one_sided_spellings(stems, side_affixes)
    return aliases


def _concatenate_pairs(prefixes: list[str], suffixes: list[str]) -> list[str]:
    return [prefix + suffix for prefix, suffix in product(prefixes, suffixes)]


def _generate_one_sided_spellings(stems: list[str], side_affixes: list[str]) -> list[str]:
    """Combine stem, error affix and side in each order in use: ``fluxerrpos``, ``posfluxerr``."""
    spellings = []
    for stem, error, side in product(stems, _COMMON_ERROR_AFFIXES, side_affixes):
        spellings += [
            stem + error + side,
            stem + side + error,
            side + stem + error,
            error + side + stem,
            error + stem + side,
        ]
    return spellings


def _build_aliases(**spellings_by_field: str) -> Aliases:
    """Build the aliases of fields that have no error columns, from space-separated spellings."""
    return {field: spellings.split() for field, spellings in spellings_by_field.items()}


def _merge_aliases(*groups: Aliases) -> Aliases:
    merged: Aliases = {}
    for group in groups:
        for field, spellings in group.items():
            merged.setdefault(field, []).extend(spellings)
    return merged


_NAME_ALIASES = _build_aliases(name="name grb grbname grbid burst burstname event object target")
_FLUX_LABEL_ALIASES = _build_aliases(
    flux_unit="fluxunit fluxunits unit units", flux_kind="fluxkind"
)


@cache
def get_curve_aliases() -> Aliases:
    """Get the column aliases of a light curve.

    Returns
    -------
    dict
        The spellings of each field.
    """
    filter_magnitudes = " ".join(f"m{band} mag{band} {band}mag" for band in "bvrigzjhk")
    return _merge_aliases(
        build_quantity_aliases(
            "time",
            "time t tmid timemid midtime tobs timeobs obstime times timesincetrigger "
            "timesinceburst timesincet0 timesincebattrigger timeaftertrigger timefromtrigger tt0 "
            "timet0 tstrigger",
        ),
        build_quantity_aliases(
            "flux",
            "flux f fx fluxobs obsflux observedflux fluxunabs unabsorbedflux xrayflux xrtflux "
            "fluxxrt",
        ),
        build_quantity_aliases("flux_density", "fluxdensity fnu fv fvobs fnuobs fluxdens snu"),
        build_quantity_aliases("rate", "rate countrate countsrate ctrate netrate cps rate1"),
        build_quantity_aliases("log_time", "logt logtime log10t log10time"),
        build_quantity_aliases("log_flux", "logflux logf log10flux log10f"),
        build_quantity_aliases("mag", f"mag magnitude abmag magab {filter_magnitudes}"),
        _build_aliases(
            mjd="mjd timemjd mjdobs",
            jd="jd timejd",
            date="date utc dateobs datetime isot",
            time_err="xaxe",
            time_lo="tstart timestart starttime start",
            time_hi="tstop timestop stoptime tend timeend stop",
            time_width="timedel binwidth",
            error="err error errors sigma uncertainty yerr error1 errstat staterr",
            error_sys=" ".join(_SYSTEMATIC_SUFFIXES),
            error_hi="errpos errhi errorpos errplus poserr uppererror errorhi errorupper errup",
            error_lo="errneg errlo errorneg errminus negerr lowererror errorlo errorlower errlow",
            upper_limit="upperlimit ul limit islimit isul isupperlimit fluxlimit uplim ulim "
            "upperlim lflux lmag",
            limit_value="fluxul rateul magul ulflux fluxlim fluxupperlimit limmag maglim maglimit "
            "limitingmag limitingmagnitude diffmaglim",
            zero_point="zp zeropoint zpt magzp",
            quality="quality",
            detected="detected detection isdetection det",
            kind="kind type",
            flag="flag",
            reconstructed="reconstructed",
            instrument="instrument mode detector",
            band="band filter filt passband frequency freq nu wavelength energyrange energyband "
            "filters bands energy lambda nughz numhz freqghz freqmhz frequencyghz",
            system="system magsystem magsys zpsys",
            time_unit="timeunit timeunits",
        ),
        _FLUX_LABEL_ALIASES,
        _NAME_ALIASES,
    )


@cache
def get_catalog_aliases() -> Aliases:
    """Get the column aliases of a burst table or a catalogue.

    Returns
    -------
    dict
        The spellings of each field.
    """
    source_aliases = {
        field: [field.replace("_", "")] for field in MISSING_VALUES if field.endswith("_source")
    }
    return _merge_aliases(
        _NAME_ALIASES,
        _build_aliases(name="id"),
        build_quantity_aliases(
            "redshift", "redshift z redshiftcrosscheck zspec", may_be_limit=True
        ),
        build_quantity_aliases(
            "photon_index",
            "photonindex gamma gammax gammaxrt xrtgamma xrtphotonindex betaprime "
            "xrtspectralindexgamma photonindexxrt",
            may_be_limit=True,
        ),
        build_quantity_aliases(
            "prompt_photon_index",
            "promptphotonindex promptindex gammaprompt gammabat batgamma batphotonindex "
            "photonindexbat",
        ),
        build_quantity_aliases("peak_flux", "peakflux fpeak fluxpeak"),
        build_quantity_aliases("log_ta", "logta log10ta logtabest logtx", may_be_limit=True),
        build_quantity_aliases(
            "log_t_rest",
            "logtrest logtarest logtarf logtstara logtastar logtstar logtstarx logtxstar logtaz",
        ),
        build_quantity_aliases("peak_photon_flux", "peakphotonflux bat1secpeakphotonflux"),
        build_quantity_aliases("log_fa", "logfa log10fa logfabest logfx", may_be_limit=True),
        build_quantity_aliases("alpha", "alpha alphabest"),
        build_quantity_aliases("t90", "t90 batt90 t90bat", may_be_limit=True),
        build_quantity_aliases("absorption_factor", "absorptionfactor"),
        build_quantity_aliases("fluence", "fluence batfluence fluencebat", may_be_limit=True),
        build_quantity_aliases("bolometric_fluence", "bolometricfluence sbolo sbol"),
        build_quantity_aliases("ep_rest", "eprest epeakrest epi epz epsource epstar"),
        build_quantity_aliases("eiso", "eiso egammaiso"),
        source_aliases,
        _build_aliases(
            redshift_method="redshiftmethod",
            burst_class="burstclass",
            log_t_start="logtstart",
            log_tb="logtb",
            morphology="morphology",
            ta_fa_corr="tafacorr",
            status="status",
            ending="ending",
            regime="regime",
            platinum="platinum",
            excluded="excluded exclude",
        ),
        _FLUX_LABEL_ALIASES,
    )


@cache
def get_probe_aliases() -> Aliases:
    """Get the column aliases of a table of H(z), distance moduli or acoustic scales.

    Returns
    -------
    dict
        The spellings of each field.
    """
    return _merge_aliases(
        _build_aliases(redshift="zhd redshift z zcmb zeff", name="name cid", redshift_sun="zhel"),
        build_quantity_aliases("hubble", "h hz hubble hubbleparameter hobs"),
        build_quantity_aliases("mu", "mu distancemodulus distmod mush0es muobs mm mb"),
        build_quantity_aliases("bao", "valueatz value"),
        _build_aliases(
            quantity="quantity",
            mu_err="mush0eserrdiag",
            error="err error sigma uncertainty errstat sigmastat stat",
            error_sys=" ".join(_SYSTEMATIC_SUFFIXES),
        ),
    )


@cache
def get_window_aliases() -> Aliases:
    """Get the column aliases of a table of fit windows.

    Returns
    -------
    dict
        The spellings of each field.
    """
    return _merge_aliases(
        _NAME_ALIASES,
        _build_aliases(
            note="note notes comment comments remark remarks reason",
            exclude="exclude excluded",
            start="start tstart tmin",
            end="end tend tstop stop tmax",
            mask="mask masks",
        ),
    )
