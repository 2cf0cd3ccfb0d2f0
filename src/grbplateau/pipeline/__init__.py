"""The pipeline from light curves to cosmology, and the workflow behind each other command."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `grbplateau --help` does not import astropy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
