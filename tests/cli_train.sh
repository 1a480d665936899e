#!/usr/bin/env bash
# `model --train` and `model --choose`, on a tiny model.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

echo '{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
       "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 100}' >config.json
tiny=(model --model config.json --time 8ms --cache warm --no-remeasure)

expect 0 "${tiny[@]}" --checkpointing --tokens 9 --batch 1,2 --targets q_proj --memory 1GiB --csv train.csv
has out 'It fits in 1.00 GiB.'
has out 'tokens a second'
has out recomputing
has train.csv ',step_ns,share_pct,tokens_per_s,peak_bytes,'
same "$(grep -cE '^total,(tuned|openblas),16,[12],9,f32,true,[0-9][^,]*,100,[0-9][^,]*,[0-9]+,' train.csv)" 4
expect 2 compare train.csv train.csv

expect 1 "${tiny[@]}" --train --tokens 9 --targets q_proj --budget 'memory<1KiB' --markdown
has out '| peak |'
expect 2 "${tiny[@]}" --train --impl ggml
has err 'does not train'
expect 2 "${tiny[@]}" --tokens 9
has err 'add --train or --memory'
expect 2 "${tiny[@]}" --memory 8
has err 'as 24GiB'
echo '{"model_type": "t5", "d_model": 32, "d_ff": 64, "d_kv": 8, "num_layers": 2, "num_heads": 4,
       "vocab_size": 100}' >t5.json
expect 2 model --model t5.json --train
has err 'is not known'

expect 0 "${tiny[@]}" --choose --train --tokens 9 --rank 1,64 --memory 1MiB --csv choices.csv
has out 'LoraConfig(r=64, lora_alpha=128, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM")'
same "$(wc -l <choices.csv) $(grep -c ',true,true,true,' choices.csv)" '7 1'
expect 1 "${tiny[@]}" --choose --rank 1 --budget 'memory<1KiB'
has out 'No choice meets'
expect 2 "${tiny[@]}" --choose --batch 1,2
has err 'give --batch one value'

expect 0 "${tiny[@]}" --targets q_proj --memory 1MiB --tokens 8
has out 'To serve, the model takes'
