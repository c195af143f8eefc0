set -e
output=$(mktemp -d)
trap 'rm -r "$output"' EXIT
echo "satclr: 20 s of pre-training without labels, then a probe on 100 labels (guessing gets 50%)"
satclr pretrain --family sr --variables 10 --seconds 20 -o "$output/model.safetensors"
echo "satclr: embedding DIMACS files with that model"
satclr embed packages/satclr/examples/*.cnf --model "$output/model.safetensors" -o "$output/embeddings.npy"
