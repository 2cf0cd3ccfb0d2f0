"""An import of the library `corner` that does not import ArviZ.

`corner` imports ArviZ if it is installed, which takes seconds, emits a warning, and fails if the
home directory is read-only.
"""

import sys

__all__ = ["corner"]

_preloaded_modules = set(sys.modules)
sys.modules.setdefault("arviz", None)  # type: ignore[arg-type]
try:
    from corner import corner
finally:
    # Restore sys.modules, so that the user's later imports of either library are unaffected.
    for _module_name in set(sys.modules) - _preloaded_modules:
        if _module_name == "arviz" or _module_name.partition(".")[0] == "corner":
            del sys.modules[_module_name]
