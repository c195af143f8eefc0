"""A stand-in for a costly judge: it compares telephone numbers, and gets one answer in ten wrong."""

import json
import random
import sys

random.seed(0)
for line in sys.stdin:
    question = json.loads(line)
    first, second = ("".join(filter(str.isdigit, question[side]["phone"])) for side in "ab")
    answer = (first == second) != (random.random() < 0.1)
    print(json.dumps({"id": question["id"], "answer": answer}), flush=True)
