import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import QTable

import grbplateau as gp
from grbplateau.distances import read_probe

TABLE_CONTENT = b"z H(z) sigma_H\n0.1 70 5\n0.5 90 6\n1 120 7\n1.5 160 8\n"
COLUMNS = {"z": [0.1, 0.5, 1, 1.5], "H": [70, 90, 120, 160], "H_err": [5, 6, 7, 8]}
COVARIANCE = 40 * np.eye(4) + 1
HUBBLE_UNIT = u.km / u.s / u.Mpc


@pytest.mark.parametrize(
    "source",
    [TABLE_CONTENT, COLUMNS, pd.DataFrame(COLUMNS), QTable(COLUMNS, units={"H": HUBBLE_UNIT})],
    ids=lambda source: type(source).__name__,
)
def test_read_probe_builds_covariance_from_errors(source):
    np.testing.assert_allclose(read_probe(source).covariance, np.diag([25, 36, 49, 64]))


@pytest.mark.parametrize("path_type", [str, lambda path: path], ids=["str", "Path"])
def test_read_probe_reads_files_with_size_prefix(tmp_path, path_type):
    (tmp_path / "h.txt").write_bytes(TABLE_CONTENT)
    np.savetxt(tmp_path / "c.txt", np.r_[4, COVARIANCE.ravel()])
    probe = read_probe(path_type(tmp_path / "h.txt"), covariance=path_type(tmp_path / "c.txt"))
    assert probe.name == "h.txt"
    assert probe.covariance.tolist() == COVARIANCE.tolist()


@pytest.mark.parametrize(
    "covariance", [COVARIANCE.tolist(), (COVARIANCE * HUBBLE_UNIT**2).si], ids=["list", "quantity"]
)
def test_read_probe_accepts_covariance_in_memory(covariance):
    np.testing.assert_allclose(read_probe(COLUMNS, covariance=covariance).covariance, COVARIANCE)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (None, {}, "probe must be a name, a path or a table"),
        (COLUMNS, {"covariance": np.ones(7)}, "7 numbers are not a square matrix"),
        (COLUMNS, {"covariance": np.triu(COVARIANCE)}, "not symmetric"),
        (COLUMNS, {"covariance": COVARIANCE * np.nan}, "missing or infinite"),
        (COLUMNS, {"covariance": COVARIANCE * u.kg}, "`covariance`: must be in"),
        (COLUMNS, {"covariance": {}}, "`covariance`"),
        (COLUMNS, {"covariance": np.eye(3)}, "must be 4 by 4"),
        (COLUMNS, {"columns": 3}, "`columns` must be"),
        (COLUMNS, {"published": True}, "`published` applies only to the probes"),
        ("ohd", {"published": "no"}, "`published` must be True or False"),
        ("ohd", {"covariance": COVARIANCE}, "only to a table, got the probe ohd"),
    ],
)
def test_read_probe_rejects_invalid_argument(source, options, cause):
    with pytest.raises(gp.InputError, match=cause):
        read_probe(source, **options)


def test_read_probe_rejects_covariance_for_probe_object():
    with pytest.raises(gp.InputError, match="only to a table, got a Probe"):
        read_probe(read_probe(COLUMNS), covariance=COVARIANCE)


@pytest.mark.parametrize(("published", "row_count"), [(False, 1590), (True, 1701)])
def test_pantheon_row_count(mirror, published, row_count):
    assert len(read_probe("pantheon+", published=published).values) == row_count


def test_chronometers_have_correlated_systematic_errors():
    assert read_probe("ohd").covariance[4, 5] == pytest.approx(75**2 * (0.47**2 + 5.4**2) / 1e4)


def test_published_chronometers_have_diagonal_covariance():
    assert read_probe("ohd", published=True).covariance[4, 5] == 0
