"""The encoders' arithmetic on the CPU. Other devices take plain torch paths, which tests hold equal."""
