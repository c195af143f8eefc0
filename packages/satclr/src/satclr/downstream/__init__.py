"""What users do with an encoder: predict, decode, search and plot."""
