"""Find a solution and then better ones, until the best is proved best."""
