"""Retries, validation and caching, through the download of a burst's observed light curve."""

import pytest

import grbplateau as gp
from grbplateau.errors import DownloadError, UnreachableError
from grbplateau.io.datasets import download
from grbplateau.io.datasets.swift import fetch_observed_curve_file

QDP_CONTENT = (
    b"READ TERR 1 2\n! PC data\n!Time T_+ve T_-ve Flux Fluxpos Fluxneg\n"
    b"100 5 -5 3e-11 4e-12 -4e-12\n"
)
CURVE_PATH = "/xrt_curves/00221755/flux.qdp"
TARGET_LIST_PATH = "/xrt_curves/grb.list"
ATTEMPT_COUNT = 3
SHORT_TIMEOUT_SECONDS = 0.3


@pytest.fixture(autouse=True)
def _serve_one_burst(mock_server):
    mock_server.responses[TARGET_LIST_PATH] = b"GRB 060729\t00221755\n"
    mock_server.responses[CURVE_PATH] = QDP_CONTENT


def test_curve_is_downloaded_once_for_all_spellings(mock_server):
    for name in ("GRB060729", "GRB 060729A"):
        assert gp.read_lightcurve(name).flux_kind == "observed"
    assert mock_server.requested_paths.count(CURVE_PATH) == 1


def test_fit_command_accepts_burst_name(mock_server, samples, cli):
    mock_server.responses[CURVE_PATH] = (samples / "formats/GRB050416Axrtlc.txt").read_bytes()
    exit_status, stdout, _ = cli("fit GRB060729")
    assert exit_status == 0
    assert " ok " in stdout


def test_target_ids_are_tried_after_missing_files_and_error_pages(mock_server, samples):
    target_list = (samples / "ukssdc/grb.list").read_bytes()
    lines = target_list.decode().splitlines()
    target_ids = [line.split()[-1] for line in lines if "230307A" in line]
    assert len(target_ids) == 31
    mock_server.responses[TARGET_LIST_PATH] = target_list
    mock_server.responses[f"/xrt_curves/{target_ids[3]}/flux.qdp"] = b"<html>Sorry</html>"
    mock_server.responses[f"/xrt_curves/{target_ids[17]}/flux.qdp"] = QDP_CONTENT
    assert fetch_observed_curve_file("GRB 230307A").read_bytes() == QDP_CONTENT


def test_url_that_timed_out_is_not_requested_during_cooldown(mock_server, monkeypatch):
    mock_server.responses[CURVE_PATH] = lambda request: request.withhold_response()
    monkeypatch.setattr(download, "REQUEST_TIMEOUT_SECONDS", SHORT_TIMEOUT_SECONDS)
    for _ in range(3):
        with pytest.raises(UnreachableError, match="timed out"):
            fetch_observed_curve_file("GRB060729")
    assert mock_server.requested_paths.count(CURVE_PATH) == ATTEMPT_COUNT


def test_unlisted_burst_refreshes_cached_target_list(mock_server):
    with pytest.raises(DownloadError, match="GRB270101A is not in"):
        fetch_observed_curve_file("GRB270101A")
    mock_server.responses[TARGET_LIST_PATH] += b"GRB 270101A\t00221755\n"
    assert fetch_observed_curve_file("GRB270101A").read_bytes() == QDP_CONTENT


@pytest.mark.parametrize(
    ("response", "cause", "expected_attempts"),
    [
        (b"<html>Sorry</html>", "error page", 1),
        (None, "404", 1),
        (lambda request: request.send_error(503), "503", ATTEMPT_COUNT),
        (lambda request: request.send_error(429), "429", ATTEMPT_COUNT),
        (
            lambda request: request.send_content(QDP_CONTENT[:-9], content_length=len(QDP_CONTENT)),
            "was truncated",
            ATTEMPT_COUNT,
        ),
        (lambda request: request.send_content(QDP_CONTENT[:-2]), "is truncated", 1),
        (lambda request: request.withhold_response(), "timed out", ATTEMPT_COUNT),
    ],
)
def test_failed_refresh_leaves_cache_unchanged(
    response, cause, expected_attempts, mock_server, monkeypatch
):
    cached_path = fetch_observed_curve_file("GRB060729")
    mock_server.responses[CURVE_PATH] = response
    if cause == "timed out":
        monkeypatch.setattr(download, "REQUEST_TIMEOUT_SECONDS", SHORT_TIMEOUT_SECONDS)
    with pytest.raises(DownloadError, match=cause):
        fetch_observed_curve_file("GRB060729", refresh=True)
    assert mock_server.requested_paths.count(CURVE_PATH) == 1 + expected_attempts
    assert cached_path.read_bytes() == QDP_CONTENT
    assert {path.name for path in cached_path.parent.iterdir()} == {cached_path.name, "grb.list"}
