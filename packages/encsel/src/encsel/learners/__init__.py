"""Ways to learn a choice from a table of features and a table of times, as scikit-learn estimators."""
