"""Constraint solving through SAT, with a choice of encodings for linear constraints."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that `--help` needs no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
