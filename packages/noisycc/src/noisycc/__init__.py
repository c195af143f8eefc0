"""Correlation clustering with as few questions as possible to a costly, unreliable judge."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
