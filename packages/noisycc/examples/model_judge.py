"""A Hugging Face model as the judge:

    pip install torch transformers
    noisycc dedupe records.csv --judge "python model_judge.py"

It answers with the cosine between the two records' sentence embeddings, stretched to the range 0 to 1.
"""

import json
import sys
from functools import cache

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The cosines that mean "surely different" and "surely the same".
DIFFERENT, SAME = 0.7, 0.9


@cache
def load():
    return AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)


@cache
@torch.inference_mode()
def embed(text):
    tokenizer, model = load()
    tokens = model(**tokenizer(text, truncation=True, max_length=256, return_tensors="pt")).last_hidden_state
    return torch.nn.functional.normalize(tokens.mean(dim=1))[0]


def judge(first, second):
    vectors = [embed(" ".join(filter(None, record.values()))) for record in (first, second)]
    return min(max((float(vectors[0] @ vectors[1]) - DIFFERENT) / (SAME - DIFFERENT), 0.0), 1.0)


if __name__ == "__main__":
    for line in sys.stdin:
        question = json.loads(line)
        print(json.dumps({"id": question["id"], "answer": judge(question["a"], question["b"])}), flush=True)
