"""`load_fit`: read a saved fit, and report a file that is not one."""

from grbplateau.errors import InputError
from grbplateau.plateau.result import PlateauFit
from grbplateau.utils.typing import StrPath
from grbplateau.utils.validation import to_path


def load_fit(path: StrPath) -> PlateauFit:
    """Load a fit that `PlateauFit.to_netcdf` or the ``--draws`` option saved.

    A file of version 0.4.0 holds only draws and data, so its results are derived again. It does not
    record T90, the source, the band or asymmetric errors. Its regime follows from the flux unit, the
    Platinum cuts take the burst as long, and `derive_physics` needs a burst table.

    Parameters
    ----------
    path
        The NetCDF file.

    Returns
    -------
    PlateauFit
        With the tables, draws and light curve of the saved fit, so that it plots and gives the same
        physics.

    Raises
    ------
    InputError
        If the file is unreadable, damaged, not a saved fit, or from a later release.

    Examples
    --------
    >>> import numpy as np
    >>> import grbplateau as gp
    >>> time = np.geomspace(100, 1e6, 60)
    >>> flux = 1e-11 * np.minimum((time / 1e4) ** -0.2, (time / 1e4) ** -1.4)
    >>> fit = gp.fit_plateau(gp.LightCurve("GRB 200101A", time, flux, 0.1 * flux))
    >>> fit.to_netcdf("GRB200101A.nc")
    >>> loaded_fit = gp.load_fit("GRB200101A.nc")
    >>> loaded_fit.log_ta.value == fit.log_ta.value, len(loaded_fit.curve)
    (True, 60)
    """
    from grbplateau.io.readers.text import read_bytes
    from grbplateau.plateau.netcdf import decode_fit  # Imports xarray and Numba.

    file_path = to_path(path, "path")
    try:
        return decode_fit(read_bytes(file_path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
