#!/usr/bin/env bash
# A model's weights give each layer's number type, and every stand-in is named.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
gguf=$SOURCE_DIR/tests/data/models/written/mixed-types.gguf

expect 0 inspect --model "$gguf" --csv layers.csv
has out "Model Tiny Mixed (llama)"
has out "the commonest type is q5_0"
same "$(tr -d '\r' <layers.csv >plain.csv && cells plain.csv dtype)" \
    "q5_0 q4_0 q8_0 q4_0 q5_0 q5_0 q5_0 q4_1 q5_0 f16"
same "$(<err)" ""
expect 0 inspect --model "$gguf" --targets k_proj --json -
has out '"dtype": "q4_0"'
expect 0 inspect --model gpt2 --json -
has out '"dtype": null'

expect 0 model --model "$gguf" --time 1ms --csv model.csv
has out "batch 1, q4_0+q8_0+bf16"
has out "beside 14.8 KiB of these layers"
has out "q4_0 stands in for q5_0, q4_0 for q4_1, bf16 for f16"
grep -e ^module -e ,tuned, model.csv >ours.csv
same "$(cells ours.csv dtype)" "q4_0 q4_0 q8_0 q4_0 q4_0 q4_0 q4_0 q4_0 bf16 q4_0"
same "$(grep -o 'stand_in_for_[a-z0-9_]*' ours.csv | cut -c14- | paste -sd' ')" \
    "q5_0 q5_0 q5_0 q5_0 q4_1 f16 q5_0"

# With one type for all, the layers that the file splits by type are whole again.
expect 0 model --model "$gguf" --dtype bf16 --time 1ms --csv -
grep -e ^module -e ,tuned, out >ours.csv
same "$(cells ours.csv count)" "2 2 2 2 2 2 2 1 "
[[ $(cat out err) != *stand* ]] || fail "the user's own type was called a stand-in"

expect 0 run --model "$gguf" --targets q_proj --impl tuned --time 1ms --csv run.csv
has out "This number type stands in for the model's q5_0"
has err "warning: Not every layer is timed in its stored type"
has run.csv "stand_in_for_q5_0"

head -c 9000 "$gguf" >cut.gguf
expect 2 inspect --model cut.gguf
has err "cut.gguf: blk."
has err "truncated"
