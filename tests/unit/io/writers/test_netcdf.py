import io

import numpy as np
import pytest
import xarray as xr

from grbplateau.core.bandpass import Regime
from grbplateau.errors import InputError
from grbplateau.io.writers.netcdf import encode_netcdf, verify_checksum


@pytest.fixture(scope="module")
def content():
    attributes = {"regime": Regime.XRAY}
    regimes = np.array([Regime.XRAY, Regime.OPTICAL], object)
    dataset = xr.Dataset({"regime": ("point", regimes, attributes)}, attrs=attributes)
    return encode_netcdf({"observed_data": dataset}, attributes)


def test_enums_are_written_as_strings(content):
    with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
        group = tree["observed_data"]
        assert tree.attrs["regime"] == "xray"
        assert group.attrs["regime"] == "xray"
        assert group["regime"].attrs["regime"] == "xray"
        assert group["regime"].values.tolist() == ["xray", "optical"]


def test_checksum_detects_corruption(content):
    verify_checksum(content)
    with pytest.raises(InputError, match="checksum is wrong"):
        verify_checksum(b"?" + content[1:])
