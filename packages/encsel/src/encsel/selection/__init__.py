"""Learning which configuration to use from tables of features and run times."""
