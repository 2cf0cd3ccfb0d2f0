"""Posterior draws of the distance-redshift curve, and their NetCDF file."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, Self, overload, override, runtime_checkable

import numpy as np
from astropy import units as u
from astropy.table import Table
from numpy.typing import ArrayLike

from grbplateau.distances import geometry
from grbplateau.distances.observables import MODULUS, SMOOTH_OBSERVABLES, SmoothObservable
from grbplateau.errors import InputError
from grbplateau.io.readers.text import read_bytes
from grbplateau.io.writers.netcdf import encode_netcdf, verify_checksum
from grbplateau.utils.filesystem import write_atomically
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import Bools, Floats, StrPath
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import to_number, to_path
from grbplateau.version import check_format_version

if TYPE_CHECKING:
    import xarray as xr

GRID_SIZE = 128
FIXED_METHOD = "fixed"
"""The `Distances.method` of a cosmology's distances."""
_MIN_COSMOLOGY_REDSHIFT = 1e-4


@runtime_checkable
class AstropyCosmology(Protocol):
    """The part of `astropy.cosmology.FLRW` in use. That package is slow to import."""

    @property
    def name(self) -> str | None:
        """Such as ``Planck18``."""

    def distmod(self, z: Floats, /) -> u.Quantity:
        """Compute distance moduli.

        Parameters
        ----------
        z
            Redshifts.

        Returns
        -------
        astropy.units.Quantity
            In mag.
        """


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Distances(TabularResult):
    """A posterior over curves of distance as a function of redshift.

    Attributes
    ----------
    probe
        The name of the data, or of the cosmology.
    method
        ``bnn``, ``gp`` or ``ann``; ``fixed`` for a cosmology.
    observable
        The quantity in `curves`: H(z) or the distance modulus.
    grid
        Increasing redshifts.
    curves
        Draws of the observable, shape (chains, draws, len(grid)).
    data
        The probe's redshifts, values and errors, shape (3, N).
    info
        Settings and diagnostics, such as ``r_hat``, ``ess``, ``divergences`` and ``waic``.
    diverging
        For NUTS, true for the draws whose trajectory diverged. Shape (chains, draws).
    """

    # The module, class and field names are part of input digests.
    probe: str
    method: str
    observable: SmoothObservable
    grid: Floats
    curves: Floats
    data: Floats = field(default_factory=lambda: np.empty((3, 0)))
    info: Mapping[str, float] = field(default_factory=dict)
    diverging: Bools | None = None

    def __post_init__(self) -> None:
        grid = self.grid
        if not (grid.ndim == 1 and np.isfinite(grid).all() and (np.diff(grid) > 0).all()):
            raise InputError("grid must be a 1-D array of finite, increasing redshifts")
        if self.curves.shape[2:] != grid.shape:
            raise InputError(
                f"curves must have shape (chains, draws, {len(grid)}), got {self.curves.shape}"
            )
        if not np.isfinite(self.curves).all():
            raise InputError("curves must be finite")

    @classmethod
    def from_cosmology(cls, cosmology: AstropyCosmology, z_max: float = 20.0) -> Self:
        """Tabulate the distances of a cosmology.

        Parameters
        ----------
        cosmology
            An astropy cosmology, such as ``astropy.cosmology.Planck18``.
        z_max
            The highest redshift.

        Returns
        -------
        Distances
            With a single draw.
        """
        if not isinstance(cosmology, AstropyCosmology):
            raise InputError(
                f"cosmology must be an astropy cosmology, got a {type(cosmology).__name__}"
            )
        if not _MIN_COSMOLOGY_REDSHIFT < to_number(z_max, "z_max") < np.inf:
            raise InputError(
                f"z_max must be finite and over {_MIN_COSMOLOGY_REDSHIFT}, got {z_max}"
            )
        grid = geometry.make_redshift_grid(_MIN_COSMOLOGY_REDSHIFT, z_max, GRID_SIZE)
        return cls(
            probe=cosmology.name or type(cosmology).__name__,
            method=FIXED_METHOD,
            observable=MODULUS,
            grid=grid,
            curves=cosmology.distmod(grid).value[None, None],
        )

    @property
    def z_max(self) -> float:
        """The highest redshift that has a distance."""
        return float(self.grid[-1])

    def is_in_range(self, z: Floats) -> Bools:
        """Find the redshifts that have a distance.

        Parameters
        ----------
        z
            Redshifts, of any shape.

        Returns
        -------
        numpy.ndarray
            True where `z` is positive and within the grid.
        """
        z = np.asarray(z)
        return np.asarray((z > 0) & (z >= self.grid[0]) & (z <= self.z_max))

    def distance_modulus(self, z: ArrayLike) -> Floats:
        """Compute draws of the distance modulus, without extrapolation.

        Parameters
        ----------
        z
            One redshift or a 1-D sequence, all within the grid.

        Returns
        -------
        numpy.ndarray
            In mag, shape (chains, draws, len(z)).
        """
        redshifts = np.atleast_1d(to_float_array(z, u.one, "z"))
        if redshifts.ndim != 1:
            raise InputError(f"z must be a number or a 1-D array, got shape {redshifts.shape}")
        is_in_range = self.is_in_range(redshifts)
        if not is_in_range.all():
            raise InputError(
                f"{self.probe} gives distances for {self.grid[0]:g} < z <= {self.z_max:g}, "
                f"not at z = {redshifts[~is_in_range][0]:g}"
            )
        return self.observable.compute_distance_modulus(self.grid, self.curves, redshifts)

    @override
    def to_table(self) -> Table:
        """Tabulate the posterior mean and standard deviation at each positive redshift of the grid.

        Returns
        -------
        astropy.table.Table
            ``redshift``, ``distance_modulus`` and, for a probe of H(z), ``hubble``, with errors.
        """
        is_positive = self.grid > 0
        redshifts = self.grid[is_positive]
        draws = {"distance_modulus": self.distance_modulus(redshifts) * u.mag}
        draws[self.observable.name] = self.curves[..., is_positive] * u.Unit(self.observable.unit)
        table = Table({"redshift": redshifts})
        for name, values in draws.items():
            table[name] = values.mean(axis=(0, 1))
            table[f"{name}_err"] = values.std(axis=(0, 1))
        return table

    @overload
    def to_netcdf(
        self, path: None = None, *, provenance: Mapping[str, object] | None = None
    ) -> bytes: ...

    @overload
    def to_netcdf(
        self, path: StrPath, *, provenance: Mapping[str, object] | None = None
    ) -> None: ...

    def to_netcdf(
        self, path: StrPath | None = None, *, provenance: Mapping[str, object] | None = None
    ) -> bytes | None:
        """Save the posterior in a NetCDF file that `load_distances` and ArviZ open.

        Parameters
        ----------
        path
            The file, which is written atomically.
        provenance
            Further attributes of the file. Values other than integers and strings become JSON.

        Returns
        -------
        bytes or None
            The file's content if `path` is None.
        """
        file_path = None if path is None else to_path(path, "path")
        if not isinstance(provenance, Mapping | None):
            raise InputError(f"provenance must be a mapping, got a {type(provenance).__name__}")
        attributes = dict(provenance or {})
        attributes.update(probe=self.probe, method=self.method, info=self.info)
        content = encode_netcdf(self._build_groups(), attributes)
        if file_path is None:
            return content
        write_atomically(file_path, content)
        return None

    def _build_groups(self) -> "dict[str, xr.Dataset]":
        import xarray as xr

        chain_count, draw_count, _ = self.curves.shape
        coordinates = {"chain": np.arange(chain_count), "draw": np.arange(draw_count)}
        curves = (("chain", "draw", "redshift"), self.curves, {"units": self.observable.unit})
        columns = zip(_get_data_names(self.observable.name), self.data, strict=True)
        groups = {
            "posterior": xr.Dataset(
                {self.observable.name: curves}, {**coordinates, "redshift": self.grid}
            ),
            "observed_data": xr.Dataset({name: ("point", values) for name, values in columns}),
        }
        if self.diverging is not None:
            statistics = {"diverging": (("chain", "draw"), self.diverging)}
            groups["sample_stats"] = xr.Dataset(statistics, coordinates)
        return groups

    @override
    def _format_summary(self) -> str:
        chain_count, draw_count, _ = self.curves.shape
        return (
            f"{self.probe} by {self.method}, to z = {self.z_max:.3g}: "
            f"{chain_count} x {draw_count} draws"
        )


def load_distances(path: StrPath) -> Distances:
    """Read a saved distance posterior.

    Parameters
    ----------
    path
        A file from ``grbplateau distances`` or from `Distances.to_netcdf`.

    Returns
    -------
    Distances
        With all its draws, data and diagnostics.

    Raises
    ------
    InputError
        If the file is missing, truncated, corrupt or of another kind.

    Examples
    --------
    >>> import grbplateau as gp
    >>> gp.fit_distances("ohd", method="gp", draws=20).to_netcdf("ohd.nc")
    >>> distances = gp.load_distances("ohd.nc")
    >>> distances.probe, distances.z_max
    ('ohd', 1.965)
    """
    import xarray as xr

    file_path = to_path(path, "path")
    try:
        content = read_bytes(file_path)
        verify_checksum(content)
        with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
            return _parse_tree(tree)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, ValueError, LookupError, RuntimeError, TypeError) as error:
        raise InputError(f"{path}: is not a complete grbplateau distance file") from error


def _parse_tree(tree: "xr.DataTree") -> Distances:
    check_format_version(tree.attrs["format_version"])
    (name,) = SMOOTH_OBSERVABLES.keys() & set(tree["posterior"])
    diverging = np.array(tree["sample_stats/diverging"]) if "sample_stats" in tree else None
    return Distances(
        probe=tree.attrs["probe"],
        method=tree.attrs["method"],
        observable=SMOOTH_OBSERVABLES[name],
        grid=np.array(tree["posterior/redshift"]),
        curves=np.array(tree[f"posterior/{name}"]),
        data=np.array([tree[f"observed_data/{column}"] for column in _get_data_names(name)]),
        info=json.loads(tree.attrs["info"]),
        diverging=diverging,
    )


def _get_data_names(observable_name: str) -> tuple[str, str, str]:
    """List the file's variable for each row of `Distances.data`."""
    return "redshift", observable_name, "error"
