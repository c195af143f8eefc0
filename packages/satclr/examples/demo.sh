set -e
output=$(mktemp -d)
trap 'rm -r "$output"' EXIT
echo "satclr: 20 s of pre-training without labels, then a probe on 100 labels (guessing gets 50%)"
satclr pretrain --family sr --variables 10 --seconds 20 -o "$output/model.safetensors"
echo "satclr: embedding DIMACS files with that model"
satclr embed packages/satclr/examples/*.cnf --model "$output/model.safetensors" -o "$output/embeddings.npy"
echo "satclr: fitting the shipped weights to 100 labels, then predicting and decoding"
satclr generate --count 100 -o "$output/sample"
satclr fit "$output/sample/labels.csv" -o "$output/predictor.safetensors"
satclr predict packages/satclr/examples --model "$output/predictor.safetensors"
satclr decode packages/satclr/examples
