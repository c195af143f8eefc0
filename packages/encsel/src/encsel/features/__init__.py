"""Numbers that describe a problem to a selector. The first word of each name says which part computes it."""
