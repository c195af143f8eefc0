"""Programs with networks. Only this sub-package imports torch."""
