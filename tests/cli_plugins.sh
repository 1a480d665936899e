#!/usr/bin/env bash
# Users' kernels, good and bad, in `run`.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--dim 70x50 --rank 3 --batch 2 --impl tuned --time 10ms --no-remeasure)
expect 0 new-plugin mine.c
has out 'cc -O3'
expect 2 new-plugin mine.c
has err --force
cc -O2 -Wall -Werror -shared -fPIC mine.c -o mine.so

expect 0 run "${small[@]}" --workload forward,layer --cache warm,cold --plugin mine.so --csv good.csv
has out 'mine against tuned:'
has out 'mine against fused:'
same "$(grep -c ',mine,plain loops,' good.csv)" 4
same "$(cells good.csv baseline | tr ' ' '\n' | sort -u)" openblas

# broken NAME SED_SCRIPT
broken() {
    sed "$2" mine.c >"$1.c"
    cc -w -shared -fPIC "$1.c" -o "$1.so"
}

# fails_with NAME TEXT: on its own row, beside a good plugin that is still measured.
fails_with() {
    expect 1 run "${small[@]}" --plugin "$1.so" --plugin mine.so --plugin-timeout "${3-1m}" --csv -
    has err "$2"
    same "$(cells out impl)" "openblas fused $1 mine"
    same "$(grep -c ',error,openblas,' out)" 1
}

first='float \*const narrow = problem->state;'
broken wrong 's/problem->scale \* //'
fails_with wrong 'wrong result'
broken old 's/= LORAPROF_PLUGIN_VERSION/= 7/'
fails_with old 'version 7'
broken nameless 's/loraprof_plugin = /other = /'
fails_with nameless 'defines no loraprof_plugin'
broken partial '/\.layer = /d'
fails_with partial 'no layer kernel'
broken crash "s/$first/& __builtin_trap();/"
fails_with crash 'it crashed'
broken late "s/$first/& static int calls; if (++calls == 4) __builtin_trap();/"
fails_with late 'it crashed'
broken leaves "s/$first/& _exit(3);/"
fails_with leaves 'with status 3'
broken loops "s/$first/& for (;;);/"
fails_with loops 'endless loop' 1s
broken overrun "s/$first/& y[problem->batch * out] = 1;/"
fails_with overrun 'past the end of y'
broken far "s/$first/& y[problem->batch * out + 64] = 1;/"
fails_with far 'it went past the end of y'
broken underrun "s/$first/& y[-1] = 1;/"
fails_with underrun 'before the start of y'
broken null "s/$first/& *(volatile int *)8 = 1;/"
fails_with null 'in layer() at null.so+0x'
has err 'the address 0x8'
head -c 3000 mine.so >half.so
fails_with half 'half written'
cp mine.c source.so
fails_with source 'not a shared library'

# faulty WORKLOAD FAULT STATUS [ARGS]: a kernel of tests/faulty_plugin.c, before a good one.
faulty() {
    cc -O2 -I"$SOURCE_DIR/include" "-DFAULT=$2" -shared -fPIC "$SOURCE_DIR/tests/faulty_plugin.c" -o bad.so
    expect "$3" run "${small[@]}" --workload "$1" --plugin bad.so,mine.so --time 1m --min-samples 600 --max-samples 600 \
        --csv - "${@:4}"
    same "$(grep -c ',error,openblas,' out)" "$3"
    [[ $(<err) != *': mine: '* ]] || fail "the good plugin was blamed for $2"
}

for workload in forward layer; do
    faulty $workload NONE 0
    faulty $workload NONE 0 --dim 1x1 --batch 1 --cache cold
    for fault in FIRST_CALL_ONLY STALE_SCRATCH SKIPS_NOW_AND_THEN KEEPS_FIRST_INPUT; do
        faulty $workload $fault 1
        has err 'bad: wrong result'
    done
    faulty $workload WRONG_LATER 1 --dim 300x500 --batch 3
    has err 'y[2][7] should be'
    faulty $workload FOLDS_SCALE_INTO_B 1
    has err 'in prepare() at bad.so+0x'
    has err 'it wrote to B'
    faulty $workload WRITES_X_LATER 1
    has err 'it wrote to x'
    # It aborts if it ever gets its last input again.
    faulty $workload REMEMBERS 0
done
faulty forward RARELY_AND_SLIGHTLY_WRONG 1 --dim 16 --batch 1 --rank 1 --min-samples 20000 --max-samples 20000
has err 'y[0][0] should be'

backward=(--workload backward --dx --cache 'warm,cold')
expect 0 run "${small[@]}" "${backward[@]}" --plugin mine.so --csv -
same "$(grep -c ',mine,plain loops,' out)" 2

# wrong_backward SED_SCRIPT TEXT
wrong_backward() {
    broken bad "$1"
    expect 1 run "${small[@]}" "${backward[@]}" --plugin bad.so,mine.so --time 1m --min-samples 600 \
        --max-samples 600 --csv -
    has err "$2"
    same "$(grep -c ',error,openblas,' out)" 2
    [[ $(<err) != *': mine: '* ]] || fail "the good plugin was blamed for $1"
}
start='float back = 0;'
wrong_backward 's/void loraprof_plugin_backward/void other/' 'add loraprof_plugin_backward'
wrong_backward 's/ += back \* x/ = back * x/' 'wrong result: dA['
wrong_backward 's/dy\[j\] \* down/dy[j]/' 'wrong result: dB^T['
wrong_backward 's/gradients->dx && //; s/ += back \* problem/ -= back * problem/' 'wrong result: dx['
wrong_backward "s/$start/& static int n; if (++n == 600) continue;/" 'a weighted sum down column'
wrong_backward "s/$start/& *(float *)dy = 1;/" 'it wrote to dy'
wrong_backward "s/$start/& gradients->da[-1] = 1;/" 'before the start of dA'

broken chatty "s/$first/& static int said; if (!said++) write(1, \"hello\", 5);/"
expect 0 run "${small[@]}" --plugin chatty.so --csv -
has err hello
[[ $(<out) != *hello* ]] || fail "a plugin wrote into the export"

expect 0 run "${small[@]}" --plugin mine.so,chatty.so --csv -
same "$(cells out impl)" 'openblas fused mine chatty'

expect 2 run --plugin absent.so
has err 'build it first'
expect 2 run --workload merge --plugin mine.so
has err 'forward, layer and backward'
