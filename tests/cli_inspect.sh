#!/usr/bin/env bash
# `inspect`, and the options that name a model or an adapter.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
written=$SOURCE_DIR/tests/data/models/written

expect 0 inspect --model qwen2.5-0.5b --csv layers.csv --json layers.json
has out "Model Qwen2.5-0.5B (qwen2)"
has out "494M"
has layers.csv "module,role,in,out,count,rank,scale,"
has layers.csv "lm_head,head_tied,896,151936,1,,,"
same "$(rows_in layers.json)" 8
expect 2 inspect --model qwen2.5-0.5b --csv layers.csv
has err "--force"

expect 0 inspect --adapter "$written/rank-pattern" --csv -
same "$(cells out rank), $(cells out scale), $(cells out count)" "4 2 4 6, 2 4 8 1.33333, 2 1 3 3"
expect 0 inspect --adapter "$written/dora"
has out "(PEFT, DoRA)"
has out "1344 parameters in 5376 bytes"

cp "$written/dora/adapter_model.safetensors" alone.safetensors
expect 0 inspect --adapter alone.safetensors --json -
has err "Assumed: a scale of 1"
has out '"scale": 1, "scale_assumed": true'

# A GGUF's names may be any bytes.
LC_ALL=C sed 's/attn_q/attn\xff\x1b/g' "$written/all-linear-bf16.gguf" >odd.gguf
expect 0 inspect --adapter odd.gguf --json odd.json
same "$(rows_in odd.json)" 7
[[ $(<out) != *$'\e'* ]] || fail "an escape was printed"

expect 0 inspect --model Llama-3.2-1B --targets q_proj,v_proj --rank 8 --alpha 32 --csv -
same "$(cells out out), $(cells out scale)" "2048 512, 4 4"

expect 2 inspect
has err "needs --model"
expect 2 inspect --model llama-3.2-1
has err "did you mean 'Llama-3.2-1B'"
expect 2 inspect --model gpt2 --rank 8
has err "add --targets"
expect 2 inspect --model gpt2 --targets c_attn --rank 8,16
has err "one value"
expect 2 inspect --model gpt2 --adapter "$written/dora"
has err "adapter_model.safetensors: the adapter does not fit GPT2"

quick=(run --impl tuned --baseline tuned --time 1ms --csv -)
expect 0 "${quick[@]}" --adapter "$written/regex-lookahead"
same "$(cells out out), $(cells out rank)" "64 32, 2 2"
expect 0 "${quick[@]}" --adapter "$written/dora" --rank 1,5
same "$(cells out rank)" "1 5"
expect 0 "${quick[@]}" --model "$written/dora" --targets down_proj
same "$(cells out in), $(cells out rank)" "160, 16"
expect 2 run --adapter "$written/dora" --dim 8
has err "no module of --dim 8"

expect 0 list
has out "Llama-3.1-8B"

# An adapter is as large as its file, whatever the kernels hold.
expect 0 inspect --adapter "$written/all-linear-bf16"
has out "in 26880 bytes as bf16"

for option in --model --adapter --targets; do
    expect 2 inspect "$option" one "$option=two"
    has err "$option is given twice, as 'one' and 'two'"
done

# Every command says that an adapter does nothing.
mkdir idle
cp "$written/dora/"* idle
sed -i 's/"lora_alpha": [0-9.]*/"lora_alpha": 0/' idle/adapter_config.json
for command in inspect "run --time 1ms --adapters 2" "model --time 1ms" "fuse --time 1ms"; do
    read -ra words <<<"$command"
    expect 0 "${words[@]}" --adapter idle
    has err "warning: In every module the scale is 0"
done

# Stacked experts are timed, and their merge is judged from each expert's own values.
stacked=$SOURCE_DIR/tests/data/models/stacked/qwen3_moe
expect 0 model --adapter "$stacked" --time 1ms
has out "gate_up_proj"
expect 0 run --adapter "$stacked" --dim 32x24 --impl tuned --time 1ms
expect 0 fuse --adapter "$stacked" --dim 32x24 --dtype q8_0 --time 1ms
has out "the worst of 3 modules"
