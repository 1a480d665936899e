#!/usr/bin/env bash
# fuse and tune, and what they leave for later runs.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

quick=(--time 10ms --no-remeasure)
expect 0 fuse --workload relu-add --dim 256 --predict --csv -
has out 'workload,in,out,rank,batch,dtype,decision,predicted_benefit,benefit,benefit_low,benefit_high,threshold,break_even_calls,reason,'
has out 'relu-add,256,256,,1,f32,undecided,0.2,,,,0.12,,'

expect 0 fuse --dim 256 "${quick[@]}" --csv all.csv
same "$(wc -l <all.csv)" 11
has out 'The history holds 10 measurements'
cp "$SOURCE_DIR/tests/data/fusion_format_1.json" state/loraprof/fusion-*.json
expect 0 fuse --workload relu-add --dim 3000 --predict --csv guess.csv
same "$(cells guess.csv decision) $(cells guess.csv predicted_benefit)" 'fuse 0.24'
has out '1 earlier measurement predicts'
expect 0 fuse --clear
expect 0 fuse --workload relu-add --dim 3000 --predict
has out '(a guess)'
expect 2 fuse --workload backward
has err 'nothing to fuse'

expect 0 fuse --dim 256 --dtype q4_0 --adapter-size 1% --calls 1000000000000 "${quick[@]}" --csv q4.csv
has out 'To merge, use the 16-bit weights, then quantise to q4_0: that keeps 99.'
has out 'Do not merge into weights that are already q4_0'
has q4.csv ',survival_merge_first'

alora=(--adapter "$SOURCE_DIR/tests/data/models/written/alora" "${quick[@]}")
expect 0 fuse "${alora[@]}" --calls 1000000000000 --csv alora.csv
[[ $(cells alora.csv decision) != merge ]] || fail "a merge that cannot be made was advised"
has out 'cannot be merged'
expect 0 run "${alora[@]}" --calls 1000000000000
has out 'cannot be merged'
expect 0 model "${alora[@]}"
has out 'cannot be merged'
[[ $(<out) != *'pays off'* ]] || fail "a merge that cannot be made has a break-even"
expect 0 model --adapter "$SOURCE_DIR/tests/data/models/written/uneven" --dtype q4_0 "${quick[@]}"
has out 'Each figure is the worst of 8 modules.'

XDG_STATE_HOME=/dev/null/state expect 0 fuse --workload add-mul --dim 64,128 "${quick[@]}"
same "$(grep -c 'warning: cannot save' err)" 1

expect 0 tune --dim 64 --min-gain 1e6% "${quick[@]}" --csv tune.csv
has tune.csv 'workload,in,out,rank,batch,knob,from,to,reason,gain,gain_low,gain_high,status,'
has tune.csv ',prefetch,on,off,'
has out 'so the defaults stay'
# There is no knob to try here, and a reader still gets the header.
expect 0 tune --dim 64 --workload apply --isa scalar "${quick[@]}" --csv -
same "$(<out)" "$(head -n 1 tune.csv)"
expect 2 tune --workload null
has err 'no kernel to tune'

cp "$SOURCE_DIR/tests/data/tuning_format_1.json" state/loraprof/tuning-*.json
expect 0 run --dim 64,65 --impl fused "${quick[@]}" --csv tuned.csv
has out 'ran on tuned settings'
same "$(grep -c 'fused,scalar 1x16,.*[, ]tuned[, ]' tuned.csv)" 1
expect 0 run --dim 64 --impl fused --untuned "${quick[@]}"
[[ $(<out) != *'tuned settings'* ]] || fail "--untuned was ignored"

expect 0 tune --show
{
    echo '#include <loraprof/kernels.h>'
    echo "int main(void) { return ($(<out)).depth_block != 256; }"
} >shown.c
cc -I"$SOURCE_DIR/include" shown.c -o shown
./shown || fail "the printed settings are not the stored ones"
expect 2 tune --clear --dim 64
expect 0 tune --clear
expect 0 tune --show
same "$(<out)" ''
