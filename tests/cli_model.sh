#!/usr/bin/env bash
# `model`, and real tensors, on a tiny model.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

quick=(--time 10ms --cache warm --no-remeasure)
echo '{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
       "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 100}' >config.json
expect 0 model --model config.json --batch 1,2 --dtype q8_0 "${quick[@]}" --csv model.csv
has model.csv 'module,impl,in,out,count,rank,batch,dtype,base_ns,adapted_ns,overhead_pct,arithmetic_pct,'
same "$(grep -c '^total,' model.csv) $(wc -l <model.csv)" '4 37'
has model.csv ',tokens_per_s,base_tokens_per_s'
has out "loraprof's own kernels, not your runtime"
has out 'tokens a second without it'
has out 'A merge in memory takes'
has out 'To merge, use the 16-bit weights'
has out 'sampling are left out'

expect 1 model --model config.json --targets q_proj "${quick[@]}" --budget 'memory<1KiB'
has out 'memory < 1.00 KiB: failed'
expect 3 model --model config.json --targets q_proj "${quick[@]}" --budget 'p99<1s'
has err 'cannot pass its budget p99'
has err 'could not be judged'
expect 2 model
has err 'name a model or an adapter'

for adapter in "$SOURCE_DIR"/tests/data/models/written/*/; do
    expect 0 model --adapter "$adapter" "${quick[@]}"
    has out 'total'
done

dora=$SOURCE_DIR/tests/data/models/written/dora
expect 0 run --adapter "$dora" "${quick[@]}" --csv dora.csv
has dora.csv ',dora,tuned,'
has dora.csv real_adapter
expect 0 fuse --adapter "$dora" "${quick[@]}"
has out magnitudes
