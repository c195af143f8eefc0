"""Knowledge compilation: from a ground formula to a circuit that sums over its worlds."""
