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
head -c 3000 mine.so >half.so
fails_with half 'half written'
cp mine.c source.so
fails_with source 'not a shared library'

broken chatty "s/$first/& static int said; if (!said++) write(1, \"hello\", 5);/"
expect 0 run "${small[@]}" --plugin chatty.so --csv -
has err hello
[[ $(<out) != *hello* ]] || fail "a plugin wrote into the export"

expect 0 run "${small[@]}" --plugin mine.so,chatty.so --csv -
same "$(cells out impl)" 'openblas fused mine chatty'

expect 2 run --plugin absent.so
has err 'build it first'
expect 2 run --workload merge --plugin mine.so
has err 'forward and layer'
