"""The model of hidden entities seen through a noisy judge, and what it is worth asking about them."""
