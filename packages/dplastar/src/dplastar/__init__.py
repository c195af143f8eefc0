"""Neural probabilistic logic programming, exact or by A* proof search."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that only `Model` needs torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
