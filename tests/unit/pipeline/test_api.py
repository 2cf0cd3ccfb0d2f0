import inspect
import logging
import pickle
from dataclasses import fields, replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from astropy import units as u
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.pipeline import (
    ExecutionOptions,
    FillOptions,
    FitOptions,
    PipelineConfig,
    RelationOptions,
    burst_task,
    sample_stage,
)
from grbplateau.reconstruction import Reconstruction
from grbplateau.reconstruction.protocol import ReconstructionError

LEAST_SQUARES = FitOptions(method="least-squares", shape="w07")
BURST_TABLE = {"name": ["200101A"], "redshift": [1.0], "photon_index": [2.0]}


@pytest.fixture
def curves(make_curve):
    return [make_curve(f"GRB 20010{day}A", seed=day) for day in (1, 2)]


def test_run_pipeline_has_every_option_of_the_configuration():
    option_names = {field.name for field in (*fields(PipelineConfig), *fields(ExecutionOptions))}
    assert option_names - set(inspect.signature(gp.run_pipeline).parameters) == {"execution"}


def test_fit_plateaus_equals_fit_plateau(curves):
    fits = gp.fit_plateaus(curves, seed=3, start=5 * u.min, masks=[(1 * u.ks, 2 * u.ks)])
    expected = [gp.fit_plateau(c, seed=3, start=300, masks=[(1000, 2000)]) for c in curves]
    assert [fit.status for fit in fits] == ["ok", "ok"]
    assert [fit.log_ta for fit in fits] == [fit.log_ta for fit in expected]
    np.testing.assert_array_equal(fits[0].draws["alpha"], expected[0].draws["alpha"])


def test_fit_plateaus_keeps_curves_that_share_a_name(make_curve):
    fits = gp.fit_plateaus([make_curve(seed=1), make_curve(seed=2)], method="least-squares")
    assert [fit.name for fit in fits] == ["GRB 200101A"] * 2
    assert abs(fits[0].log_ta.value - fits[1].log_ta.value) > 0


def test_fit_plateaus_of_no_curves_is_empty():
    assert gp.fit_plateaus([]) == []


def test_fit_plateaus_takes_t90_from_burst_table(curves):
    burst_table = {"name": ["200101A"], "redshift": [1.0], "t90": [0.5]}
    fits = gp.fit_plateaus(curves, bursts=burst_table)
    assert "short burst" in fits[0].to_row()["platinum_reason"]
    assert "short burst" not in fits[1].to_row()["platinum_reason"]


def test_fit_plateaus_resumes_with_draws(curves, tmp_path, caplog):
    first_fits = gp.fit_plateaus(curves, checkpoints=tmp_path)
    with caplog.at_level(logging.INFO, "grbplateau"):
        resumed_fits = gp.fit_plateaus(curves, checkpoints=tmp_path)
    assert "2 already done" in caplog.text
    np.testing.assert_array_equal(resumed_fits[1].draws["log_ta"], first_fits[1].draws["log_ta"])


def test_run_pipeline_writes_and_prints_nothing_by_default(curves, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result = gp.run_pipeline(curves)
    assert result.plateaus["status"].tolist() == ["ok", "ok"]
    assert not list(Path().iterdir())
    assert capsys.readouterr() == ("", "")


def test_run_without_burst_table_has_no_later_tables(curves):
    result = gp.run_pipeline(curves[0])
    assert result.physics is None
    assert result.relations is None
    assert "stops after the plateaus" in result.summarize()


def test_unreadable_input_is_logged_and_listed(curves, caplog):
    result = gp.run_pipeline([curves[0], "missing.csv"])
    assert result.plateaus["status"].tolist() == ["ok", "failed"]
    assert list(result.failures) == caplog.messages
    assert "missing.csv" in caplog.text


def test_programming_error_is_raised_with_its_traceback(curves, monkeypatch):
    def fit_with_bug(*_, **__):
        raise ValueError("shapes do not match")

    monkeypatch.setattr(burst_task, "fit_plateau", fit_with_bug)
    with pytest.raises(ValueError, match="shapes do not match") as raised:
        gp.run_pipeline(curves)
    assert raised.traceback[-1].name == "fit_with_bug"


def test_random_seed_is_recorded_and_reproduces_the_run(curves):
    result = gp.run_pipeline(curves[0], seed=None)
    repeated = gp.run_pipeline(curves[0], seed=result.provenance["seed"])
    assert repeated.fits[0].log_ta == result.fits[0].log_ta


def test_result_without_sample_survives_pickling(curves):
    result = gp.run_pipeline(curves)
    assert pickle.loads(pickle.dumps(result)).summarize() == result.summarize()


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ({"seed": "one"}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"jobs": "2"}, "jobs"),
        ({"cuts": {"z_min": 1}}, "cuts"),
        ({"plots": "no"}, "plots"),
        ({"draws": True}, "output_directory"),
        ({"output_directory": 3}, "output_directory"),
        ({"bursts": 3}, "bursts"),
        ({"distances": 3}, "distances"),
        ({"distances": "plank18"}, "distances"),
        ({"only": 3.5}, "only"),
        ({"burst_columns": 3}, "burst_columns"),
        ({"fitting": FitOptions(start=3 * u.m)}, "start"),
        ({"fitting": FitOptions(end=np.nan)}, "end"),
        ({"fitting": FitOptions(start=900, end=300)}, "start"),
        ({"fitting": FitOptions(mask=[1, 2, 3])}, "mask"),
        ({"fitting": FitOptions(priors=3)}, "priors"),
        ({"fitting": FitOptions(method="mcmc")}, "method"),
        ({"relation": RelationOptions(flux_limit=5)}, "flux_limit"),
        ({"relation": RelationOptions(evolution="strong")}, "evolution"),
    ],
)
def test_invalid_argument_is_rejected_by_name_before_any_fit(
    curves, arguments, parameter, monkeypatch
):
    monkeypatch.setattr(burst_task, "fit_plateau", lambda *_, **__: pytest.fail("a fit started"))
    with pytest.raises(gp.InputError, match=parameter):
        gp.run_pipeline(curves, **arguments)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (gp.run_pipeline, {"inputs": None}, "^inputs must be"),
        (gp.run_pipeline, {"inputs": [3]}, "^each item of inputs must be"),
        (gp.fit_plateaus, {"curves": 3}, "^curves must be"),
        (gp.fit_plateaus, {"curves": [], "masks": 3}, "^masks must be"),
    ],
)
def test_error_names_parameter_of_called_function(function, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        function(**arguments)


def test_fit_plateaus_takes_any_iterable(curves):
    curve_by_name = {curve.name: curve for curve in curves}
    fits = gp.fit_plateaus(curve_by_name.values(), method="least-squares")
    assert [fit.name for fit in fits] == list(curve_by_name)


def test_file_as_output_directory_is_rejected_before_any_fit(curves, monkeypatch):
    monkeypatch.setattr(burst_task, "fit_plateau", lambda *_, **__: pytest.fail("a fit started"))
    with pytest.raises(gp.GRBPlateauError, match="cannot be the output directory"):
        gp.run_pipeline(curves, output_directory=__file__)


def test_provenance_records_numpy_values_and_sets(curves):
    fitting = replace(LEAST_SQUARES, start=np.int64(50), mask=np.array([[300, 900]]))
    result = gp.run_pipeline(curves, only={"200101A"}, fitting=fitting)
    settings = result.provenance["settings"]
    assert (settings["start"], settings["mask"]) == (50, [[300, 900]])
    assert settings["only"] == ["200101A"]


def test_provenance_distinguishes_unnamed_cosmologies(curves):
    first, second = (
        gp.run_pipeline(curves[0], cosmology=FlatLambdaCDM(70, omega_m), fitting=LEAST_SQUARES)
        for omega_m in (0.3, 0.4)
    )
    assert first.provenance["inputs"]["cosmology"] != second.provenance["inputs"]["cosmology"]


@pytest.mark.parametrize(("omega_m", "expected_fit_count"), [(0.3, 2), (0.4, 4)])
def test_relations_are_refitted_only_on_a_different_cosmology(
    curves, omega_m, expected_fit_count, monkeypatch
):
    fit_relation = Mock(side_effect=gp.InputError("not fitted"))
    monkeypatch.setattr(sample_stage, "make_sample", Mock())
    monkeypatch.setattr(sample_stage, "fit_relation", fit_relation)
    gp.run_pipeline(
        curves[0],
        bursts=BURST_TABLE,
        distances=FlatLambdaCDM(70, 0.3),
        cosmology=FlatLambdaCDM(70, omega_m),
        fitting=LEAST_SQUARES,
    )
    assert fit_relation.call_count == expected_fit_count


def test_second_curve_of_one_burst_does_not_stop_the_sample_stage(make_curve):
    curves = [
        make_curve("GRB200101A_optical", seed=1).replace(band="R"),
        make_curve("GRB200101A", seed=2),
        make_curve("GRB200101A", seed=3),
    ]
    result = gp.run_pipeline(curves, bursts=BURST_TABLE, fitting=LEAST_SQUARES)
    assert result.failures == ()
    assert result.catalog.log_ta.tolist() == [result.fits[1].log_ta.value]
    assert "left out: GRB200101A_2, GRB200101A_optical" in result.summarize()


def test_physics_notes_spell_options_as_flags(make_curve):
    curve = make_curve("mine").replace(flux_kind="observed")
    result = gp.run_pipeline(curve, bursts=BURST_TABLE | {"name": ["mine"]})
    assert "with --absorbed)" in result.physics["notes"][0]


def test_reconstruction_error_fails_only_its_burst(curves, tmp_path, monkeypatch):
    to_table = Reconstruction.to_table

    def fail_for_first_curve(reconstruction):
        if reconstruction.observed.name == curves[0].name:
            raise ReconstructionError("check `model`")
        return to_table(reconstruction)

    monkeypatch.setattr(Reconstruction, "to_table", fail_for_first_curve)
    result = gp.run_pipeline(
        curves,
        fitting=LEAST_SQUARES,
        filling=FillOptions(model="qss"),
        output_directory=tmp_path,
        plots=False,
    )
    assert result.plateaus["status"].tolist() == ["failed", "ok"]
    assert result.plateaus["reason"][0] == "check --model"
