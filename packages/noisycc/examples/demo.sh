#!/bin/sh
set -eu
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

echo "== noisycc: cluster votes that contradict each other"
noisycc cluster votes.csv

echo "== noisycc: find duplicate shops with a judge that errs on one answer in ten"
noisycc dedupe shops.csv --judge "python noisy_judge.py" --journal "$out/journal" -o "$out/shops.csv"
cat "$out/shops.csv"
