"""Speaking to other tools: MiniZinc, and the scripts of the pseudo-Boolean competitions."""
