"""Posterior files: NetCDF in the layout that ArviZ opens, followed by a checksum."""

import hashlib
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from grbplateau.errors import InputError
from grbplateau.io.writers.plain_values import is_object_text, to_plain_metadata
from grbplateau.io.writers.tables import build_metadata

if TYPE_CHECKING:
    import xarray as xr

_CHECKSUM_MARKER = b"grbplateau sha256 "
"""Separates the NetCDF content from its digest. Other readers ignore both trailing parts."""


def encode_netcdf(groups: Mapping[str, xr.Dataset], provenance: Mapping[str, object]) -> bytes:
    """Encode data sets as the content of a NetCDF file.

    Parameters
    ----------
    groups
        An xarray data set for each group, such as ``posterior``.
    provenance
        Attributes of the root group. Values other than integers and text are stored as JSON.

    Returns
    -------
    bytes
        The content, with the checksum that `verify_checksum` tests.
    """
    import xarray as xr

    attributes = {
        key: value if type(value) in (int, str) else json.dumps(value)
        for key, value in build_metadata(provenance).items()
    }
    plain_groups = {name: _to_plain_dataset(dataset) for name, dataset in groups.items()}
    tree = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attributes), **plain_groups})
    content = bytes(tree.to_netcdf(engine="h5netcdf"))
    return content + _CHECKSUM_MARKER + hashlib.sha256(content).digest()


def verify_checksum(content: bytes) -> None:
    """Raise `InputError` for a corrupt file before it is opened, since that can hang HDF5.

    Parameters
    ----------
    content
        The file's content. One without a checksum, as before version 0.4.0, is accepted.
    """
    netcdf_content, marker, digest = content.rpartition(_CHECKSUM_MARKER)
    if marker and hashlib.sha256(netcdf_content).digest() != digest:
        raise InputError("is damaged: its checksum is wrong")


def _to_plain_dataset(dataset: xr.Dataset) -> xr.Dataset:
    """Copy a data set with strings for the `StrEnum` members in its attributes and variables."""
    plain_dataset = dataset.copy()
    for name, variable in dataset.variables.items():
        if is_object_text(variable.values):
            plain_dataset[name] = variable.astype(str)
    plain_dataset.attrs = to_plain_metadata(dataset.attrs)
    for name, variable in plain_dataset.variables.items():
        variable.attrs = to_plain_metadata(dataset.variables[name].attrs)
    return plain_dataset
