#!/usr/bin/env bash
# `tune` on the knobs of plugins, whose slow values sleep for a thousand times the kernel's time.
# shellcheck source=support/python.sh
source "$SOURCE_DIR/tests/support/python.sh"
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--workload forward --dim 16 --rank 2 --time 300ms --no-remeasure)
expect 0 new-plugin mine.c
expect 0 new-plugin mine.py

# build NAME KNOBS
build() {
    sed "s/^static int sums;/#include <unistd.h>\nstatic int sums, nap, wrong;/
        s/LORAPROF_KNOB(sums, 1, 2)/$2/
        s/float \*const narrow = problem->state;/& if (nap) usleep(nap); y[0] += wrong;/" \
        mine.c >"$1.c"
    cc -O2 -shared -fPIC "$1.c" -o "$1.so"
}

build naps 'LORAPROF_KNOB(nap, 2000, 3000, 0)'
expect 0 tune "${small[@]}" --plugin naps.so --csv steps.csv
has out 'nap = 0 (+'
has out 'put each winner first'
has steps.csv ',nap,2000,0,your plugin declares it,'
! grep -rqs nap "$XDG_STATE_HOME" || fail 'it was stored'
expect 0 tune --show
has err 'No settings are kept'

build wrong 'LORAPROF_KNOB(wrong, 0, 1)'
expect 1 tune "${small[@]}" --plugin wrong.so
has out 'failed: wrong result'
build none '{0}'
expect 1 tune "${small[@]}" --plugin none.so
has err 'none.so declares no knobs'
build empty '{"nap", \&nap, 0}'
expect 1 run "${small[@]}" --plugin empty.so
has err "its knob 'nap' needs"

# write NAME KNOBS
write() {
    sed "s/^KNOBS = .*/import time\ndef long_nap(): time.sleep(0.005)\ndef awake(): pass\nKNOBS = $2/
        s/case.knobs\[\"b_order\"\]/'C'/; s/^    y += (x @/    case.knobs['rest']()\n&/" mine.py >"$1.py"
}

small+=(--python "$python")
write named '{"rest": [long_nap, awake]}'
expect 0 tune "${small[@]}" --plugin named.py
has out 'rest = awake (+'
write nameless '{"rest": (long_nap, lambda: 1, lambda: 1 \/ 0)}'
expect 1 tune "${small[@]}" --plugin nameless.py
has out 'rest = #2 (+'
has out ZeroDivisionError
write bare '{"rest": awake}'
expect 1 run "${small[@]}" --plugin bare.py
has err "its knob 'rest' needs"

expect 2 tune --plugin naps.so,named.py
has err 'one at a time'
expect 2 tune --plugin naps.so --workload merge
