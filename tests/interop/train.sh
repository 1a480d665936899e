#!/usr/bin/env bash
# PyTorch's rows of a training step. They are verified by the references that our kernels are.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
quick=(--python "$PYTHON" --time 8ms --no-remeasure --tokens 70 --csv rows.csv --force)
mkdir qwen3 gpt2 hidden
echo '{"model_type": "qwen3", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
       "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16, "vocab_size": 100}' >qwen3/config.json
echo '{"model_type": "gpt2", "n_embd": 64, "n_layer": 2, "n_head": 4, "vocab_size": 100}' >gpt2/config.json

expect 0 model --model qwen3 --train --targets q_proj --rank 256 --dtype f32,bf16 "${quick[@]}"
same "$(grep -c '^total,torch,.*; PEFT ' rows.csv)" 2
echo 'import sys; sys.modules["peft"] = None' >hidden/sitecustomize.py
PYTHONPATH=hidden expect 0 model --model gpt2 --train --targets c_attn --rank 256 "${quick[@]}"
has rows.csv 'no PEFT'

# PEFT takes the printed config, and counts the same parameters.
expect 0 model --model gpt2 --choose --rank 4,8 --time 8ms --budget 'memory<950KiB' --csv rows.csv --force
"$PYTHON" - <<'END'
import csv, pathlib, peft, transformers
config = eval(pathlib.Path("out").read_text().splitlines()[-1], vars(peft))
model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained("gpt2"))
row = next(row for row in csv.DictReader(open("rows.csv")) if row["selected"] == "true")
assert peft.get_peft_model(model, config).get_nb_trainable_parameters()[0] == int(row["parameters"])
END
