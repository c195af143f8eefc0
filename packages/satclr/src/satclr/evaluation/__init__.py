"""The paper's experiments, beside baselines that it lacks."""
