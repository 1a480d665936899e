#!/usr/bin/env bash
# The roofline, decisions and tuning with --device cuda, on a module that stands in for the card.
export LORAPROF_CUDA_MODULE=$PWD/tests/gpu-stand-in.so
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--dim 50x40 --rank 2 --time 20ms --no-remeasure)
gpu=(--device cuda "${small[@]}")

# 1,080 bytes take 540 ns from the L2, and the 720 that are cold 720 ns from memory.
expect 0 run "${gpu[@]}" --workload forward --impl tuned --cache warm,cold --csv roof.csv
same "$(cells roof.csv roofline_pct)" '6.75 13.5 9 18'
has out '% L2'
has out '% RAM'
STAND_IN_FAULT=no-ceilings expect 0 run "${gpu[@]}" --workload forward --impl tuned --csv -
same "$(cells out roofline_pct)" ' '

expect 0 run "${gpu[@]}" --calls 10 --dtype bf16
has out 'at 10 calls per adapter'
has out 'A merge in memory takes 4.00 us'
has out 'Merging into bf16 weights keeps'

# What is learnt on the card stays with it, and with its kind of launch.
expect 0 fuse "${gpu[@]}" --csv -
same "$(cells out workload) $(cells out benefit)" 'layer 0'
expect 0 fuse "${gpu[@]}" --predict --csv -
has out '1 earlier measurement'
expect 0 fuse "${gpu[@]}" --launch graph --predict --csv -
has out 'is a guess'
expect 0 fuse "${small[@]}" --predict --csv -
has out 'is a guess'

expect 0 tune "${gpu[@]}" --workload forward --csv steps.csv
same "$(cells steps.csv knob | tr ' ' '\n' | sort -u | xargs)" \
    'all block_threads no_tensor_cores split vector_bytes'
expect 0 tune --show
has out 'Stand-in GPU, single launch: +100.0%'
has out '(struct cuda_knobs){.block_threads = 128, .vector_bytes = 0,'

medians() {
    expect 0 run "${gpu[@]}" --workload forward --impl tuned --csv - "$@"
    cells out mean_ns
}
same "$(medians)" '8000 2000'
same "$(medians --untuned)" '8000 4000'
same "$(medians --launch graph)" '8000 4000'
