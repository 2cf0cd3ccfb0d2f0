"""Bursts newer than the pinned catalogues, from a mock service that swifttools also accepts."""

import json
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.io.datasets.burst_tables import fetch_service_burst_table

BURST_NAME = "GRB260301A"
TARGET_ID = 1400001
API_PATH = "/API/main.php"
QDP_HEADER = "READ TERR 1 2\n!Time T_+ve T_-ve Flux Fluxpos Fluxneg\n"
WT_ROW_COUNT = 10
ERG_PER_KEV = 1.60218e-9
SPECTRAL_FIT = {
    "Gamma": 2.2,
    "GammaPos": 0.18,
    "GammaNeg": -0.149,
    "ObsFlux": 2e-12,
    "UnabsFlux": 3e-12,
    "UnabsFluxPos": 4e-13,
    "UnabsFluxNeg": -2.58e-13,
}
PROMPT_ROW = {
    "Redshift": "1.5",
    "BAT_T90": "40",
    "BAT_T90_warn": "1",
    "BAT_Gamma": "2",
    "BAT_Gamma_Err": "0.329",
    "BAT_1s_Peak_Photon_Flux": "3",
    "BAT_1s_Peak_Photon_Flux_err": "0.4935",
    "BAT_Fluence": None,
}


@pytest.fixture
def unabsorbed_rows(make_curve):
    curve = make_curve()
    zeros = np.zeros(len(curve))
    return np.c_[curve.time, zeros, zeros, curve.flux, curve.flux_err, -curve.flux_err]


@pytest.fixture
def api_responses(unabsorbed_rows):
    """The response to each API function. The service sends numbers as numbers or as text."""
    headers = ["Time", "TimePos", "TimeNeg", "Flux", "FluxPos", "FluxNeg"]
    wt_rows = unabsorbed_rows[:WT_ROW_COUNT].tolist()
    pc_rows = unabsorbed_rows[WT_ROW_COUNT:].astype(str).tolist()
    numeric_columns = [[header, "NUM", "BASIC", 0, 0] for header in PROMPT_ROW]
    return {
        "downloadBurstAnalyser": {
            "Instruments": ["XRT"],
            "XRT": {
                "Datasets": ["XRTBand_WT_incbad", "XRTBand_PC_incbad"],
                "XRTBand_WT_incbadData": {"columns": headers, "data": wt_rows},
                "XRTBand_PC_incbadData": {"columns": headers, "data": pc_rows},
            },
        },
        "downloadSpectrum": {
            "late_time": {"PC": {"NOFIT": 1}},
            "interval0": {"PC": {"PowerLaw": SPECTRAL_FIT}},
        },
        "queryDB": {"NumRows": 1, "Results": [PROMPT_ROW]},
        "getMetadata": {
            "metadata": {
                "columns": ["ColName", "Type", "Class", "IsTargetCol", "IsNameCol"],
                "metadata": [["Name", "TXT", "BASIC", 0, 1], *numeric_columns],
            }
        },
    }


@pytest.fixture(autouse=True)
def _serve_new_burst(mock_server, api_responses, unabsorbed_rows):
    """Serve a burst with two target IDs, of which only the second has products."""

    def handle_api_request(request):
        body = request.json_body
        response = {"ERROR": 1, "ERRORTEXT": "No such target"}
        if body.get("targetID", body.get("objectID", TARGET_ID)) == TARGET_ID:
            response = api_responses[body["APIFunc"]] | {"OK": 1, "APIVersion": "1.0.5"}
        request.send_content(json.dumps(response).encode())

    observed_rows = unabsorbed_rows * [1, 1, 1, 0.5, 0.5, 0.5]
    qdp_text = QDP_HEADER + "".join(" ".join(map(str, row)) + "\n" for row in observed_rows)
    target_list = f"GRB 260301A\t00021999\nGRB 260301A\t{TARGET_ID:08d}\n"
    mock_server.responses[API_PATH] = handle_api_request
    mock_server.responses["/xrt_curves/grb.list"] = target_list.encode()
    mock_server.responses[f"/xrt_curves/{TARGET_ID:08d}/flux.qdp"] = qdp_text.encode()


def get_last_request_bodies(server):
    return {body["APIFunc"]: body for body in server.json_bodies}


def test_new_burst_has_unabsorbed_curve(make_curve):
    curve = gp.read_lightcurve("260301A")
    assert curve.name == BURST_NAME
    assert curve.flux_kind == "unabsorbed"
    assert curve.flux / make_curve().flux == pytest.approx(1)


def test_service_table_has_one_sigma_errors():
    table = fetch_service_burst_table([BURST_NAME])
    expected = {
        "redshift": 1.5,
        "photon_index": 2.2,
        "photon_index_err": 0.1,
        "absorption_factor": 1.5,
        "absorption_factor_err": 0.1,
        "prompt_photon_index_err": 0.2,
    }
    assert {name: table[name][0] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_value_with_parser_warning_is_missing():
    assert np.isnan(fetch_service_burst_table([BURST_NAME]).t90[0])


def test_peak_photon_flux_is_converted_to_energy_flux():
    table = fetch_service_burst_table([BURST_NAME])
    mean_photon_energy_kev = np.log(10) / (1 / 15 - 1 / 150)
    assert table.peak_flux[0] / ERG_PER_KEV == pytest.approx(3 * mean_photon_energy_kev, rel=1e-4)
    assert table.peak_flux_err[0] / table.peak_flux[0] == pytest.approx(0.1)


def test_second_read_uses_only_the_cache(mock_server):
    first_curve = gp.read_lightcurve(BURST_NAME)
    first_table = fetch_service_burst_table([BURST_NAME])
    request_count = len(mock_server.requested_paths)
    assert gp.read_lightcurve(BURST_NAME).flux.tolist() == first_curve.flux.tolist()
    assert fetch_service_burst_table([BURST_NAME]).peak_flux[0] == first_table.peak_flux[0]
    assert len(mock_server.requested_paths) == request_count


def test_documented_spectrum_response_is_parsed(api_responses, samples):
    response_text = (samples / "ukssdc/spectrum_130925A.json").read_text()
    api_responses["downloadSpectrum"] = json.loads(response_text)
    table = fetch_service_burst_table([BURST_NAME])
    assert table.photon_index[0] == pytest.approx(2.68868, rel=1e-3)
    assert table.absorption_factor[0] == pytest.approx(4.178, rel=1e-3)


def test_requests_and_values_match_swifttools(mock_server, monkeypatch):
    swifttools_main = pytest.importorskip("swifttools.ukssdc.main")
    from swifttools.ukssdc.data import GRB
    from swifttools.ukssdc.query import GRBQuery

    curve = gp.read_lightcurve(BURST_NAME)
    table = fetch_service_burst_table([BURST_NAME])
    package_requests = get_last_request_bodies(mock_server)
    mock_server.json_bodies.clear()

    monkeypatch.setattr(swifttools_main, "APIURL", mock_server.url + API_PATH)
    analyser = GRB.getBurstAnalyser(
        targetID=TARGET_ID, returnData=True, saveData=False, instruments=["XRT"], bands=["XRTBand"]
    )
    spectra = GRB.getSpectra(targetID=TARGET_ID, returnData=True, saveData=False, saveImages=False)
    query = GRBQuery(cat="SDC_GRB")
    query.addFilter(("Name", "=", "GRB 260301A"))
    query.submit()

    pc_flux = analyser["XRT"]["XRTBand_PC_incbad"]["Flux"]
    assert pc_flux.tolist() == curve.flux[WT_ROW_COUNT:].tolist()
    assert spectra["interval0"]["PC"]["PowerLaw"]["Gamma"] == table.photon_index[0]
    assert query.results["Redshift"][0] == table.redshift[0]
    swifttools_requests = get_last_request_bodies(mock_server)
    ignored_arguments = {"cols": None, "numRows": None}
    assert len(package_requests) == 3
    for function_name, body in package_requests.items():
        assert body | ignored_arguments == swifttools_requests[function_name] | ignored_arguments


@pytest.mark.usefixtures("mirror")
def test_run_command_needs_only_the_burst_name(cli):
    exit_status, _, _ = cli(f"run {BURST_NAME} --no-plots -o out")
    assert exit_status == 0
    row = Table.read("out/catalog.ecsv")[0]
    assert row["redshift"] == 1.5
    assert row["redshift_source"] == "NASA Swift table"
    assert row["log_fa"] == pytest.approx(-11, abs=0.1)
    report = Path("out/report.html").read_text()
    assert "Evans, P. A., et al. 2010" in report
    assert "Lien" not in report
    assert "Scolnic" not in report


@pytest.mark.usefixtures("mirror")
def test_run_command_uses_observed_curve_if_api_is_unavailable(mock_server, cli):
    mock_server.responses[API_PATH] = lambda request: request.send_error(503)
    exit_status, _, stderr = cli(f"run {BURST_NAME} --no-plots -o out")
    assert exit_status == 0
    assert "503" in stderr
    assert "no spectrum" in stderr
    row = Table.read("out/plateaus.ecsv")[0]
    assert row["status"] == "ok"
    assert row["flux_kind"] == "observed"
    assert mock_server.requested_paths.count(API_PATH) == 9  # Three attempts at three functions.
