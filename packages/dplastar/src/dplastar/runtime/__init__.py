"""The Python side of resolution: it drives the kernels and answers what they ask."""
