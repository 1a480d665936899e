#!/usr/bin/env bash
# PEFT's layer, and plain PyTorch's, as rows. Each row is verified, so a status of 0 says much.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
quick=(--python "$PYTHON" --time 2ms --no-remeasure --csv rows.csv --force)
all=(--workload 'forward,layer,dora,merge,dora-merge,backward' --dx --dtype 'f32,bf16' --cache 'warm,cold'
    --dim 700x520 --rank 12 --batch 5 --min-samples 1)

expect 0 run "${all[@]}" "${quick[@]}"
same "$(grep -c ',torch,"torch .*; PEFT ' rows.csv)" 20

# A module that is set to None counts as absent.
mkdir hidden
echo 'import sys; sys.modules["peft"] = None' >hidden/sitecustomize.py
PYTHONPATH=hidden expect 0 run "${all[@]}" "${quick[@]}"
same "$(grep -c ',torch,"torch .*; no PEFT' rows.csv)" 20

cat >mine.py <<'END'
import torch
torch.set_grad_enabled(False)
def prepare(case):
    case.down, case.up = torch.from_numpy(case.a), torch.from_numpy(case.b)
def forward(case, x, y):
    narrow = torch.from_numpy(x) @ case.down.T
    torch.from_numpy(y).addmm_(narrow, case.up.T, alpha=case.scale)
END
threads=1
(($(nproc) == 1)) || [[ $("$LORAPROF" --version) != *'pthread build'* ]] || threads=1,2
expect 0 run --workload forward --dim 512 --threads $threads --impl torch --plugin mine.py "${quick[@]}"
[[ $(<err) != *Warning* ]] || fail 'PyTorch warned'
expect 1 run --workload forward,backward --dim 64 --impl torch --plugin mine.py "${quick[@]}"
[[ $(<err) != *': torch: '* ]] || fail "the plugin's settings spoilt PyTorch's row"

expect 0 model --adapter "$SOURCE_DIR/tests/data/models/written/dora" --cache warm "${quick[@]}"
has out 'works out the norms'

expect 0 model --model "$SOURCE_DIR/tests/data/models/written/mixed-types.gguf" --impl torch,ggml \
    --dtype bf16 --cache warm "${quick[@]}"
has out 'to a step on PyTorch:'
same "$(grep -cE '^  (PyTorch|ggml|loraprof)  ' out)" 3
