#!/usr/bin/env bash
# A kernel in Python that is saved, well and badly, under the screen, and then tuned.
# shellcheck source=support/python.sh
source "$SOURCE_DIR/tests/support/python.sh"
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

"$LORAPROF" new-plugin good.py >/dev/null

# save BODY: which goes at the start of forward().
save() {
    sed "s/^    y += (x @/    $1\n&/; \$a import os, time; print(os.getpid(), file=open('pids', 'a'))" \
        good.py >next.py
    mv next.py mine.py
}

save pass
launch '' "--workload forward --dim 16 --time 200ms --plugin mine.py --python $python --plugin-timeout 3s"
await 'BUILD 1 GIVES THE RIGHT RESULT'
await DONE
save 'time.sleep(0.002)'
await 'BUILD 2 IS SLOWER than build 1'
await DONE
save 'undefined'
await 'BUILD 3 FAILED: build 2 is still the one to beat'
await NameError
await DONE
save 'while True: pass'
await 'BUILD 4 FAILED'
await 'endless loop'
await DONE
(($(sort -u pids | wc -l) == 1)) || fail 'Python was started again'
save 'os.abort()'
await 'it crashed Python'
await DONE
echo 'def rest(): pass' >beside.py
save 'import beside; beside.rest()'
await 'BUILD 6 IS FASTER than build 2'
await DONE
echo 'import time; rest = lambda: time.sleep(0.002)' >beside.py
touch mine.py
await 'BUILD 7 IS SLOWER than build 6'
await DONE
save 'case.knobs["b_order"] == "C" and time.sleep(0.002)'
await 'against mine~ (build 7)'

press 4
await 'faster settings of mine.py'
press s
await 'b_order F'
await 'put each winner first'
press q
await_status 0
! kill -0 "$(tail -n 1 pids)" 2>/dev/null || fail 'Python outlived the screen'
