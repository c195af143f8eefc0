"""The bridge to python-sat's solvers."""
