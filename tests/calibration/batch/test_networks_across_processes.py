"""A trained network does not depend on the process that trains it, and survives a checkpoint."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.batch.serialization import deserialize_value, serialize_value
from grbplateau.reconstruction.registry import get_model


def test_network_is_equal_in_process_pool_and_cluster(cli, make_curve):
    from distributed import LocalCluster

    Path("tcn.json").write_text('{"model": "tcn", "settings": {"filters": 8, "epochs": 5}}')
    file_names = ["GRB200101A.ecsv", "GRB200102A.ecsv"]
    for seed, file_name in enumerate(file_names):
        make_curve(Path(file_name).stem, seed=seed).to_table().write(file_name)
    command = f"reconstruct {' '.join(file_names)} --settings tcn.json --no-plots"
    assert cli(f"{command} --jobs 1 -o serial")[0] == 0
    assert cli(f"{command} --jobs 2 -o pool")[0] == 0
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert cli(f"{command} -o cluster --scheduler {cluster.scheduler_address}")[0] == 0
    for file_name in file_names:
        expected = Table.read(f"serial/{file_name}")["flux"]
        for directory in ("pool", "cluster"):
            flux = Table.read(f"{directory}/{file_name}")["flux"]
            np.testing.assert_allclose(flux, expected, rtol=1e-4, equal_nan=False)


@pytest.mark.parametrize(
    "model", ["attention-unet", "bi-mamba", "bnn", "cnn-bilstm", "dgp", "mlp", "tcn", "tn-ode"]
)
def test_network_reconstruction_round_trips(make_curve, model):
    reconstruction = gp.reconstruct(make_curve(), model=get_model(model, {"epochs": 2}))
    expected = reconstruction.draw([1e3, 1e4], n=3)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(
        deserialize_value(serialize_value(reconstruction)).draw([1e3, 1e4], n=3), expected
    )
