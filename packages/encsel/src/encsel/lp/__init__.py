"""Branch and bound on the linear relaxation, which runs beside the SAT search."""
