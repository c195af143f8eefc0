"""Tables of features and run times, in the layout of the paper or of ASlib."""
