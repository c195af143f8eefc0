"""Programs with networks, as torch modules."""
