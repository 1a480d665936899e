#!/usr/bin/env bash
# oneDNN as a provider. Every row is verified against the reference, so a status of 0 says much.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

quick=(--time 2ms --min-samples 1 --csv -)
"$LORAPROF" run --impl onednn --dim 8 "${quick[@]}" >out 2>err || ! grep -q 'cannot load oneDNN' err ||
    exit 77

expect 0 run --workload forward,layer,dora --impl onednn --dim 1,70x45,300 --rank 1,19 --batch 5 "${quick[@]}"
same "$(grep -c ',onednn,oneDNN [23]\.' out)" 18
expect 0 run --impl onednn --dim 512 --rank 2 --cache cold "${quick[@]}"
(($(nproc) == 1)) || [[ $("$LORAPROF" --version) != *'pthread build'* ]] ||
    expect 0 run --impl onednn --dim 300 --batch 32 --threads 2 "${quick[@]}"

# It is paired with its own row without the adapter, and with our row in the same role.
expect 0 run --impl onednn,onednn-base,fused --dim 96 --time 5ms
has out 'onednn against fused'
has out 'over onednn-base.'

expect 0 run --impl onednn --dim 96 --dtype q8_0 --time 5ms
has out 'onednn ran in f32'

# Only some CPUs have a bf16 matmul.
if "$LORAPROF" run --impl onednn --dim 300x70 --batch 3 --dtype bf16 --time 5ms >out 2>err; then
    has out 'openblas ran in f32, so the speedups are against an f32 baseline. bf16'
else
    has out 'has no fast bf16 matmul for this CPU: choose --dtype f32'
fi

echo '{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
    "num_attention_heads": 4, "vocab_size": 100}' >config.json
expect 0 model --model config.json --targets q_proj --impl onednn --cache warm --time 5ms --csv rows.csv
has out 'On oneDNN it adds'
same "$(grep '^total,' rows.csv | cut -d, -f2 | paste -sd' ')" 'openblas tuned onednn'
[[ $(grep '^total,onednn' rows.csv | cut -d, -f9) =~ ^[0-9] ]] || fail 'oneDNN has no time'
expect 2 model --model config.json --impl scalar
has err '--isa scalar'
