#!/usr/bin/env bash
# A model's weights give each layer's number type, and no layer is timed in another.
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
has out "batch 1, q5_0+q4_0+q8_0+q4_1+f16"
has out "beside 14.8 KiB of these layers"
grep -e ^module -e ,tuned, model.csv >ours.csv
same "$(cells ours.csv dtype)" \
    "q5_0 q4_0 q8_0 q4_0 q5_0 q5_0 q5_0 q4_1 q5_0 f16 q5_0+q4_0+q8_0+q4_1+f16"
expect 0 load --model "$gguf" --concurrency 1 --prompt-tokens 2 --output-tokens 2
has out "in f16+q8_0+q5_0+q4_1+q4_0,"

# With one type for all, the layers that the file splits by type are whole again.
expect 0 model --model "$gguf" --dtype bf16 --time 1ms --csv -
grep -e ^module -e ,tuned, out >ours.csv
same "$(cells ours.csv count)" "2 2 2 2 2 2 2 1 "

expect 0 run --model "$gguf" --targets q_proj,lm_head --impl tuned --time 1ms --csv run.csv
same "$(cells run.csv dtype)" "q5_0 q5_0 f16 f16"

# A mix splits v_proj and down_proj. These widths are no multiples of 256, so each type falls back.
expect 0 model --model "$gguf" --dtype Q4_K_M,nf4 --time 1ms --csv -
grep -e ^module -e ,tuned, out >ours.csv
same "$(cells ours.csv dtype)" "q5_0 q5_0 q8_0 q5_0 q5_0 q5_0 q5_0 q8_0 q5_0 q8_0 q4_k_m \
nf4 nf4 nf4 nf4 nf4 nf4 nf4 bf16 nf4"
expect 2 run --dtype q4_k_m
has err "add --model, or give --dtype q4_k"

# iq4_nl, type 20, has the size of q4_0, type 2.
python3 - "$gguf" <<'END'
import sys
data = bytearray(open(sys.argv[1], "rb").read())
name = b"blk.0.attn_k.weight"
data[data.index(name) + len(name) + 20] = 20
open("foreign.gguf", "wb").write(data)
END
for command in model load run; do
    expect 2 $command --model foreign.gguf
    has err "no kernel for iq4_nl, the type of model.layers.N.self_attn.k_proj"
done
has err "give --impl ggml"
expect 0 model --model foreign.gguf --dtype q4_k --time 1ms

adapter=$SOURCE_DIR/tests/data/models/written/all-linear-bf16
expect 0 model --adapter "$adapter" --time 1ms --csv own.csv
has out "bf16 adapter"
has own.csv ran_f32_adapter
expect 0 run --dim 64 --adapter-dtype F32,f16 --impl tuned --time 1ms --csv both.csv
has out "openblas held the adapter in f32"
same "$(tr -d '\r' <both.csv >plain.csv && cells plain.csv adapter_dtype)" "f32 f32 f16 f16"

head -c 9000 "$gguf" >cut.gguf
expect 2 inspect --model cut.gguf
has err "cut.gguf: blk."
has err "truncated"
