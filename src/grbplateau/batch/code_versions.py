"""Versions of this package and of installed libraries, which stand for their code in cache keys."""

import hashlib
import importlib.util
import sys
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path

PACKAGE_NAME = "grbplateau"
_INSTALL_DIRECTORY_NAMES = frozenset({"site-packages", "dist-packages"})


@cache
def compute_code_digest() -> str:
    """Compute a digest of the package's code and data, since two checkouts can share a version.

    Returns
    -------
    str
        A hexadecimal SHA-256 digest.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def get_library_version(module_name: str) -> str | None:
    """Look up the version of the library that a module belongs to, without importing it.

    Parameters
    ----------
    module_name
        An absolute module name, such as ``scipy.special``.

    Returns
    -------
    str or None
        None for the user's code, which can change while its version does not: ``__main__``,
        modules outside site-packages, and editable installs.
    """
    package_name = module_name.partition(".")[0]
    if package_name == PACKAGE_NAME:
        return compute_code_digest()
    if package_name in ("__main__", ""):
        return None
    return _get_installed_version(package_name, _find_package_location(package_name))


def _find_package_location(package_name: str) -> str | None:
    """Find a top-level module's file, or the first directory of a namespace package."""
    spec: ModuleSpec | None
    if package_name in sys.modules:
        spec = getattr(sys.modules[package_name], "__spec__", None)
    else:
        spec = importlib.util.find_spec(package_name)
    if spec is None:
        return None
    if spec.has_location:
        return spec.origin
    return next(iter(spec.submodule_search_locations or ()), None)


@cache
def _get_installed_version(package_name: str, location: str | None) -> str | None:
    from importlib import metadata

    path = Path(location) if location else None
    if path is None or _INSTALL_DIRECTORY_NAMES.isdisjoint(path.parts):
        # A user's module can have the name of a standard one.
        is_in_python = path is None or path.is_relative_to(sys.base_prefix)
        return sys.version if is_in_python and package_name in sys.stdlib_module_names else None
    try:
        return metadata.version(package_name)
    except metadata.PackageNotFoundError:  # The names differ, as for sklearn and scikit-learn.
        distribution_names = metadata.packages_distributions().get(package_name, [])
        return " ".join(metadata.version(name) for name in sorted(distribution_names)) or None
