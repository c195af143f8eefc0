"""Learn digits from their sums: python mnist_addition.py mnist.npz"""

import sys

import numpy as np
import torch
from torch import nn

import dplastar

PROGRAM = """
    nn(reader, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Image, Digit).
    total(Sum) :- digit(tensor(pair(0)), A), digit(tensor(pair(1)), B), Sum is A + B.
"""
mnist = np.load(sys.argv[1])
train, test = (torch.tensor(mnist[key] / 255).float().view(-1, 2, 784) for key in ("x_train", "x_test"))
sums, test_sums = (mnist[key].reshape(-1, 2).sum(1) for key in ("y_train", "y_test"))

reader = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10), nn.Softmax(1))
model = dplastar.Model(PROGRAM, {"reader": reader})
dplastar.fit(model, dplastar.Batches([f"total({total})" for total in sums], {"pair": train}), epochs=3)

answers = [term.args[0] for term, _ in model.predict(["total(Sum)"] * len(test), pair=test)]
print(f"{np.mean(answers == test_sums):.1%} of the test sums are right")
