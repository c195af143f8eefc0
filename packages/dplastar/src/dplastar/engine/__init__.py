"""Resolution: one compiled machine, driven either by tabling or by best-first search."""
