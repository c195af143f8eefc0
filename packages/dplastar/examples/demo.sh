#!/bin/sh
# Exact inference, a search with bounds, its proofs, and learning digits from their sums.
set -e
cd "$(dirname "$0")"
run() { printf '\n$ %s\n' "$*"; "$@"; }

run dplastar query alarm.pl
run dplastar query dice.pl
run dplastar query routes.pl --top-k 3
run dplastar explain routes.pl --top-k 1
run dplastar train addition --small --epochs 25
