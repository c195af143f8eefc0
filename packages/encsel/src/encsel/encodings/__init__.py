"""From linear constraints over SAT literals to clauses. Knows nothing of models or solvers."""
