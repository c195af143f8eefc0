set -e
examples=packages/encsel/examples
echo "encsel: SEND + MORE = MONEY, from FlatZinc"
encsel solve $examples/money.fzn
echo "encsel: a knapsack, from OPB"
encsel solve $examples/knapsack.opb --encoding mdd
echo "encsel: what the shipped selector makes of the first"
encsel explain $examples/money.fzn
echo "encsel: learning to choose encodings, on a small synthetic table of times"
encsel evaluate $examples/timings --split class --cycles 5 --trees 20
