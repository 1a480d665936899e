#!/usr/bin/env bash
# llama.cpp's and Ollama's ggml as rows. Each row is verified, so a status of 0 says much.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
quick=(--time 2ms --no-remeasure --csv rows.csv --force)

for program in llama-server ollama; do
    ggml=(--ggml "$(realpath "$(command -v $program)")")
    expect 0 run "${ggml[@]}" --workload layer,forward --dim 256x72 --rank 3 --batch 1,9 \
        --dtype f32,bf16,q8_0,q4_0,q6_k --adapter-dtype f16 --min-samples 1 "${quick[@]}"
    same "$(grep -c ',ggml,"\?ggml ' rows.csv)" 12
    has out 'over ggml-base.'
    (($(nproc) == 1)) || [[ $("$LORAPROF" --version) != *'pthread build'* ]] ||
        expect 0 run "${ggml[@]}" --dim 512 --dtype q4_0 --cache cold --threads 2 "${quick[@]}"
    expect 1 run "${ggml[@]}" --dim 70 --dtype q4_0 "${quick[@]}"
    has err 'needs a multiple of 32 inputs'
done

# The one on PATH, on a file's own types.
expect 0 model --model "$SOURCE_DIR/tests/data/models/written/mixed-types.gguf" --impl ggml \
    --cache warm "${quick[@]}"
has out 'to a step on ggml:'
has out 'at rank 1,'
has rows.csv 'total,ggml,,,,16,1,q5_0+q4_0+q8_0+q4_1+f16,'

expect 0 model --model "$MODELS/every-type.gguf" --targets attn_q --impl ggml --cache warm "${quick[@]}"
for type in iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s iq4_xs tq1_0 tq2_0 q2_k q6_k; do
    grep -q ",ggml,.*,$type,[0-9]" rows.csv || fail "ggml has no time in $type"
done
grep -q ',tuned,.*,iq1_s,,' rows.csv || fail 'a type without a kernel was timed as another'
has out 'Merging is not judged'
