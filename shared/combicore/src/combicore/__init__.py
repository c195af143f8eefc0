"""CNF, graph and CSP types on flat arrays, with their file formats and a bridge to SAT solvers."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that `--help` needs no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
