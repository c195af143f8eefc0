"""Hand a problem to any SAT solver as DIMACS, and read its answer back."""
