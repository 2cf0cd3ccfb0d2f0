import numpy as np

import grbplateau as gp
from grbplateau.io.datasets.absorption import fill_absorption_factors


def test_burst_from_before_swift_causes_no_download(mock_server, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_MIRROR", mock_server.url)
    names = ["GRB970228", "GRB030329"]
    bursts = fill_absorption_factors(gp.Catalog(name=names, redshift=[0.695, 0.169]), names)
    assert np.isnan(bursts.absorption_factor).all()
    assert mock_server.requested_paths == []
