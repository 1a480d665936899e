#!/usr/bin/env bash
# Heat, energy, budgets and stress, on the program itself and a sysfs tree that changes under it.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--workload forward --dim 64 --impl tuned --time 20ms)
chip=root/sys/class/hwmon/hwmon0
zone=root/sys/class/powercap/intel-rapl:0
mkdir -p $chip $zone
echo k10temp >$chip/name

# put FILE VALUE: no reader sees it half written.
put() {
    echo "$2" >next && mv next "$1"
}

put $chip/temp1_input 90000
expect 0 run "${small[@]}" --sysroot root --cool-wait 50ms --csv hot.csv
has out 'did not cool to 70 C'
has hot.csv ' gave_up_cooling'
same "$(cells hot.csv thermal)" 'invalid invalid'

expect 0 run "${small[@]}" --sysroot root --no-guard --csv again.csv
has again.csv 'remeasured '
expect 0 run "${small[@]}" --sysroot root --no-guard --no-remeasure --csv once.csv
[[ $(<once.csv) != *remeasured* ]] || fail "--no-remeasure did"

# It waits for as long as the chip is hot, and the pause does not spoil the case.
"$LORAPROF" run "${small[@]}" --sysroot root --no-remeasure --csv cooled.csv >out 2>err &
background=$!
until [[ $(<err) == *'cooling from 90 C to 70'* ]]; do
    kill -0 "$background" || fail "it did not wait"
    sleep 0.05
done
put $chip/temp1_input 55000
wait "$background"
background=
has out 'Paused 1 time to cool'
same "$(cells cooled.csv temp_c) $(cells cooled.csv thermal)" '55 55 valid valid'

expect 3 run "${small[@]}" --sysroot root --budget energy
has err 'energy is unknown'
has err 'cannot pass its budget watts < 5.00 W'
has err 'cannot pass its budget battery > 8.00 h'
has err '3 checks could not be judged'
has out 'watts < 5.00 W: not measurable'

# The counter wraps every few steps.
echo package-0 >$zone/name
echo 100000000 >$zone/max_energy_range_uj
put $zone/energy_uj 0
"$LORAPROF" run "${small[@]}" --sysroot root --budget 'watts<0.001' --energy-time 600ms \
    --csv energy.csv >out 2>err &
background=$!
for ((uj = 0; ; uj = (uj + 7000000) % 100000000)); do
    put $zone/energy_uj $uj
    kill -0 "$background" 2>/dev/null || break
    sleep 0.03
done
wait "$background" && fail "a budget failed, yet the status was 0"
background=
has out 'every CPU package'
[[ $(cells energy.csv joules_per_call) =~ ^[0-9][0-9.e-]*\ [0-9] ]] || fail "no joules"

expect 0 run "${small[@]}" --budget 'median<1s' --budget 'memory<1GiB'
has out 'Budget for tuned, median < 1.00 s: passed'
expect 1 run "${small[@]}" --budget 'median<1ns' --csv -
has err 'median < 1 ns: failed'
has out ',failed,'

# Eight rounds of so short a time hold fewer than 100 samples.
few=(run --dim 256 --time 1us --no-remeasure)
expect 0 "${few[@]}" --budget 'p99<600s' --csv -
has out ',passed,'
expect 1 "${few[@]}" --budget 'p99<1ns'
has out ' or more'
expect 3 "${few[@]}" --budget 'p99<600s' --max-samples 16 --csv -
has err 'cannot pass its budget p99'
has err 'raise --max-samples to 100'
expect 0 "${few[@]}" --budget 'p99<600s' --max-samples 100
expect 1 "${few[@]}" --budget 'p99<600s,memory<1B' --max-samples 16
expect 1 "${few[@]}" --workload layer,forward,layer-norm --budget 'overhead<1e9%,median<1ns'
expect 3 "${few[@]}" --workload forward --budget 'overhead<1e9%'
has err 'use --workload layer'
expect 3 "${few[@]}" --budget default
for rows in '--impl fused' '--impl base,fused' '--impl openblas --calls 9' '--workload dora'; do
    # shellcheck disable=SC2086
    expect 0 "${few[@]}" $rows --budget 'overhead<1e9%'
done
[[ $(<out) != *'calls per adapter'* ]] || fail "a budget brought a decision"

lenient=(--max-slowdown 1e9% --max-loss 100% --max-p99-rise 1e9%)
# A busy machine may take a whole tenth from the sustained test.
status=0
"$LORAPROF" stress --workload forward --dim 64 --time 300ms "${lenient[@]}" --csv stress.csv \
    >out 2>err || status=$?
if [[ $(<out) == *'too short for one round'* ]]; then same $status 3; else same $status 0; fi
has out 'Sustained for'
has out 'The streaming thread moved'
has out 'CPUs kept busy: passed'
has stress.csv ',memory,contested,'
expect 0 stress --dim 64 --test memory --time 1us "${lenient[@]:2}"
expect 2 stress --test memory --max-slowdown 5%
has err 'is for the sustained test'
expect 3 stress --dim 64 --test sustained --time 1us --csv -
has err 'give a longer --time'
expect 2 stress --test sustaned
has err "'sustained'"
