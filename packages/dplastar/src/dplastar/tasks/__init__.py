"""The tasks that `dplastar train` runs."""
