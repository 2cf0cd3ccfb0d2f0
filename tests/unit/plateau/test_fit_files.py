"""Saving a fit with `to_netcdf`, and restoring it with `load_fit`."""

import io

import numpy as np
import pytest
import xarray as xr

import grbplateau as gp
from grbplateau.core.bandpass import Bandpass, Regime
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.io.writers.netcdf import encode_netcdf
from grbplateau.plateau import load_fit
from grbplateau.report.bursts import plot_burst
from grbplateau.utils.digests import compute_content_digest

VERSION_040_COLUMNS = ["time", "time_lo", "time_hi", "flux", "flux_err", "upper_limit"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.nc"


def format_rows(fit):
    """Format all rows at full precision, in a form in which NaN equals NaN."""
    return repr([fit.to_row(), fit.to_segment_rows(), fit.to_flare_rows()])


def format_physics(fit):
    physics = gp.derive_physics(fit, redshift=1.5, photon_index=2.1, eiso=1e52)
    assert np.isfinite(physics.log_la.value)
    luminosities = physics.luminosity.as_array().tolist()
    return repr([physics.to_row(), physics.to_closure_rows(), luminosities])


def read_groups(fit):
    tree = xr.load_datatree(io.BytesIO(fit.to_netcdf()), engine="h5netcdf")
    return {name: group.to_dataset() for name, group in tree.children.items()}, tree.attrs


def convert_to_version_040(fit):
    """Keep only the variables and attributes that version 0.4.0 wrote."""
    groups, attributes = read_groups(fit)
    groups["posterior"].attrs = {"log_t_first": groups["posterior"].attrs["log_t_first"]}
    groups["observed_data"] = groups["observed_data"][VERSION_040_COLUMNS].drop_attrs()
    labels = {key: attributes[key] for key in ("name", "status", "shape", "flux_unit", "flux_kind")}
    return groups, labels | {"grbplateau": "0.4.0"}


def test_arviz_opens_saved_fit(canonical_fit, path):
    import arviz

    canonical_fit.to_netcdf(path)
    data = arviz.from_netcdf(path)
    assert float(data.posterior["log_ta"].median()) == pytest.approx(canonical_fit.log_ta.value)
    assert data.posterior["flare_log_t"].dims == ("chain", "draw", "flare")
    assert float(arviz.rhat(data, var_names="alpha_decay")["alpha_decay"]) < 1.06
    assert len(data.observed_data["flux"]) == 200
    assert data.attrs["format_version"] == 1


def test_to_netcdf_writes_the_bytes_that_it_otherwise_returns(drop_fit, tmp_path):
    nested_path = tmp_path / "new" / "fit.nc"
    assert drop_fit.to_netcdf(str(nested_path), provenance={"seed": 3}) is None
    assert nested_path.read_bytes() == drop_fit.to_netcdf(provenance={"seed": 3})
    assert xr.load_datatree(nested_path).attrs["seed"] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"path": {"seed": 0}}, "path must be a path"), ({"provenance": 3}, "provenance must be a")],
)
def test_to_netcdf_rejects_invalid_argument(arguments, message, drop_fit):
    with pytest.raises(gp.InputError, match=message):
        drop_fit.to_netcdf(**arguments)


@pytest.mark.parametrize("fixture_name", ["canonical_fit", "drop_fit"])
def test_loaded_fit_gives_identical_rows_and_physics(fixture_name, path, request):
    fit = request.getfixturevalue(fixture_name)
    fit.to_netcdf(path)
    loaded_fit = load_fit(path)
    assert format_rows(loaded_fit) == format_rows(fit)
    assert format_physics(loaded_fit) == format_physics(fit)


def test_loaded_fit_has_identical_draws(canonical_fit, path):
    canonical_fit.to_netcdf(path)
    loaded_fit = load_fit(str(path))
    assert loaded_fit.status is FitStatus.OK
    assert loaded_fit.ending is Ending.DECAY
    assert loaded_fit.features.keys() == canonical_fit.features.keys()
    for name, draws in canonical_fit.posterior.items():
        np.testing.assert_array_equal(loaded_fit.posterior[name], draws, strict=True)
    assert np.array_equal(loaded_fit.draws["log_ta"], canonical_fit.draws["log_ta"])
    assert np.array_equal(loaded_fit.residuals, canonical_fit.residuals)
    assert loaded_fit.to_netcdf() == canonical_fit.to_netcdf()


def test_loaded_fit_plots_identically(canonical_fit, path):
    def render_pixels(fit):
        buffer = io.BytesIO()
        plot_burst(fit.curve, fit).savefig(buffer, format="raw", dpi=40)
        return buffer.getvalue()

    canonical_fit.to_netcdf(path)
    assert render_pixels(load_fit(path)) == render_pixels(canonical_fit)


@pytest.mark.parametrize("unit", ["erg/(cm2 s)", "count/s", "mJy", ""])
def test_loaded_fit_has_identical_curve(unit, make_curve, path):
    curve = make_curve(name="GRB 200101A é").replace(
        unit=unit,
        flux_err=np.outer([0.1, 0.2], make_curve().flux),
        upper_limit=np.arange(50) == 49,
        reconstructed=np.arange(50) == 20,
        instrument=np.where(np.arange(50) < 9, "XRT-WT", ""),
        band=Bandpass("custom", Regime.OPTICAL, 5e14),
        flux_kind="observed",
        source="a.csv",
        notes=("a note",),
    )
    gp.fit_plateau(curve, method="least-squares", count_reconstructed=True).to_netcdf(path)
    assert compute_content_digest(load_fit(path).curve) == compute_content_digest(curve)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"method": "least-squares", "shape": "broken", "t90": 1}, "ok"),
        ({"shape": "w07-rise"}, "ok"),
        ({"start": 2e4}, "no_plateau"),
        ({"end": 200}, "too_few_points"),
        ({"end": 1}, "too_few_points"),
    ],
)
def test_every_kind_of_fit_is_restored(arguments, status, make_curve, path):
    fit = gp.fit_plateau(make_curve(), **arguments)
    fit.to_netcdf(path)
    loaded_fit = load_fit(path)
    assert loaded_fit.status == status
    assert format_rows(loaded_fit) == format_rows(fit)
    assert len(loaded_fit.curve) == len(fit.curve)


def test_fit_without_draws_is_restored(canonical_fit, path):
    canonical_fit.without_draws().to_netcdf(path)
    assert format_rows(load_fit(path)) == format_rows(canonical_fit)


def test_version_040_file_gives_identical_rows_and_physics(canonical_fit, path):
    path.write_bytes(encode_netcdf(*convert_to_version_040(canonical_fit)))
    loaded_fit = load_fit(path)
    assert format_rows(loaded_fit) == format_rows(canonical_fit).replace("'simulation'", "''")
    assert format_physics(loaded_fit) == format_physics(canonical_fit)


@pytest.mark.parametrize(("t90", "status"), [(1, "ok"), (100, "no_plateau")])
def test_version_040_file_keeps_plateau_that_depends_on_t90(t90, status, early_drop_curve, path):
    fit = gp.fit_plateau(early_drop_curve, t90=t90)
    path.write_bytes(encode_netcdf(*convert_to_version_040(fit)))
    loaded_fit = load_fit(path)
    assert loaded_fit.status == status
    assert loaded_fit.estimates == fit.estimates
    assert repr(loaded_fit.morphology) == repr(fit.morphology)


def test_load_fit_rejects_changed_byte(drop_fit, path):
    content = bytearray(drop_fit.to_netcdf())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(gp.InputError, match=r"fit\.nc: is damaged"):
        load_fit(path)


@pytest.mark.parametrize("byte_count", [0, 5000])
def test_load_fit_rejects_truncated_file(byte_count, drop_fit, path):
    path.write_bytes(drop_fit.to_netcdf()[:byte_count])
    with pytest.raises(gp.InputError, match="is not a complete plateau fit"):
        load_fit(path)


def test_load_fit_rejects_other_netcdf_file(path):
    path.write_bytes(encode_netcdf({"posterior": xr.Dataset({"h0": ("draw", [70.0])})}, {}))
    with pytest.raises(gp.InputError, match="is not a complete plateau fit"):
        load_fit(path)


@pytest.mark.parametrize("name", ["level", "log_tb"])
def test_load_fit_rejects_missing_variable(name, drop_fit, path):
    groups, attributes = convert_to_version_040(drop_fit)
    groups["posterior"] = groups["posterior"].drop_vars(name)
    path.write_bytes(encode_netcdf(groups, attributes))
    with pytest.raises(gp.InputError, match="is not a complete plateau fit"):
        load_fit(path)


def test_load_fit_rejects_inconsistent_dimensions(drop_fit, path):
    groups, attributes = convert_to_version_040(drop_fit)
    groups["posterior"] = groups["posterior"].isel(segment=[0])
    path.write_bytes(encode_netcdf(groups, attributes))
    with pytest.raises(gp.InputError, match="index must have one more column"):
        load_fit(path)


def test_load_fit_rejects_later_format_version(drop_fit, path):
    drop_fit.to_netcdf(path, provenance={"format_version": 2})
    with pytest.raises(gp.InputError, match="newer grbplateau"):
        load_fit(path)


def test_load_fit_rejects_missing_file(path):
    with pytest.raises(gp.InputError, match=r"fit\.nc: cannot be read"):
        load_fit(path)


def test_load_fit_rejects_argument_that_is_not_path():
    with pytest.raises(gp.InputError, match="path must be a path"):
        load_fit(3)
