#!/usr/bin/env bash
# Kernels in Python, good and bad, in `run`.
# shellcheck source=support/python.sh
source "$SOURCE_DIR/tests/support/python.sh"
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--python "$python" --dim 70x50 --rank 3 --batch 2 --impl tuned --time 10ms --no-remeasure)
expect 0 new-plugin mine.py
has out 'loraprof --workload forward --plugin mine.py'
expect 2 new-plugin mine.py
has err --force
expect 2 new-plugin mine.rs
has err 'not a C or Python file'

expect 0 run "${small[@]}" --workload forward,layer,backward --dx --cache warm --plugin mine.py \
    --csv good.csv
same "$(grep -c ',mine,"Python 3' good.csv)" 3
expect 0 run "${small[@]}" --workload forward,layer,backward --dim 700 --rank 32 --cache cold \
    --plugin mine.py
[[ ! -e __pycache__ ]] || fail 'it left a cache beside the plugin'

# write NAME BODY: the starter, with BODY at the start of forward(), which layer() calls too.
write() {
    sed "s/^    y += (x @/    $2\n&/; \$a calls = [0]" mine.py >"$1.py"
}
line=$(grep -n '^    y += (x @' mine.py | cut -d: -f1)

# fails_with BODY TEXT [ARGS]: on its own row, before a good plugin that is still measured.
fails_with() {
    write bad "$1"
    expect 1 run "${small[@]}" --plugin bad.py,mine.py --csv - "${@:3}"
    has err "$2"
    same "$(grep -c ',error,openblas,' out)" 1
    [[ $(<err) != *': mine: '* ]] || fail "the good plugin was blamed for $1"
}

fails_with '1 \/ 0' "bad.py, line $line: ZeroDivisionError: division by zero, in \`1 / 0\`"
fails_with 'y +* 2' "bad.py, line $line: SyntaxError"
fails_with 'import absent' "No module named 'absent', in \`import absent\`. Install it for"
fails_with 'raise SystemExit(3)' 'SystemExit: 3'
fails_with 'raise ValueError("\\x1b[2J\\0\\ud800")' 'ValueError: ?[2J??'
fails_with 'x = 2 * x' 'wrong result on call 1: y['
fails_with 'y = y.copy()' 'left y unchanged' --workload forward
fails_with 'case.a[0] = 0' 'read-only'
fails_with 'import os; os._exit(3)' 'it ended Python, with status 3'
fails_with 'import ctypes; ctypes.memset(x.ctypes.data, 0, 4)' \
    "it crashed Python (Segmentation fault) at bad.py, line $line"
fails_with 'import ctypes; ctypes.memset(y.ctypes.data - 4, 0, 4)' 'before the start of y'
fails_with 'while True: pass' "did not return within 3.00 s at bad.py, line $line" --plugin-timeout 3s
fails_with 'import signal; signal.pthread_sigmask(0, [signal.SIGUSR1]); signal.pause()' \
    'did not return within' --plugin-timeout 3s

long=(--time 1m --min-samples 600 --max-samples 600)
for workload in forward layer; do
    fails_with 'calls[0] += 1; x = x * (calls[0] < 300 or calls[0] > 400)' 'wrong result' \
        --workload $workload "${long[@]}"
    write fresh 'assert calls[0] != x.tobytes(); calls[0] = x.tobytes()'
    expect 0 run "${small[@]}" --workload $workload --plugin fresh.py "${long[@]}"
done

sed '/^def backward/,$d' mine.py >partial.py
expect 1 run "${small[@]}" --workload backward --plugin partial.py
has err 'define backward(case, x, dy), or choose --workload forward'

# One process runs the file once for all cases, on one CPU. What it prints stays out of the export.
mkdir 'my kernels'
cp mine.py 'my kernels/beside.py'
cat >'my kernels/numpy.PY' <<'END'
import os, beside
print("loaded")
NAME = "named"
prepare = beside.prepare
KNOBS = beside.KNOBS
def layer(case, x, y):
    assert len(os.sched_getaffinity(0)) == 1
    beside.layer(case, x, y)
END
echo 'raise SystemExit("imported from the working folder")' >json.py
expect 0 run "${small[@]}" --batch 1,2,3 --plugin 'my kernels/numpy.PY' --csv -
same "$(grep -c loaded err) $(grep -c ',numpy,named,' out)" '1 3'
[[ $(<out) != *loaded* ]] || fail "a plugin wrote into the export"
rm json.py

# Each plugin gets the package that lies beside it, even if it imports that within a call.
for name in first second; do
    mkdir -p $name/kernels
    echo 'def forward(case, x, y): from kernels import own; own.forward(case, x, y)' >$name/$name.py
    printf 'def forward(case, x, y):\n    y += case.scale * x @ case.a.T @ case.b.T\n' >$name/kernels/own.py
done
echo '    x @ x' >>second/kernels/own.py
expect 1 run "${small[@]}" --workload forward --plugin first/first.py,second/second.py
has err 'second: own.py, line 3: ValueError'
[[ $(<err) != *': first: '* ]] || fail 'the good plugin was blamed'

# A case's garbage is collected before the next, and no process outlives the run.
cat >untidy.py <<'END'
import subprocess, weakref
from mine import *
child = subprocess.Popen(["sleep", "600"])
print(child.pid, file=open("child", "w"))
cycles = weakref.WeakSet()
class Cycle: pass
def prepare(case, prepare=prepare):
    assert not cycles
    prepare(case)
    case.cycle = Cycle()
    case.cycle.case = case
    cycles.add(case.cycle)
END
expect 0 run "${small[@]}" --batch 1,2,3 --plugin untidy.py
waited=0
while [[ $(ps -o state= -p "$(<child)") == [RS] ]]; do
    ((waited += 1, waited < 300)) || fail "the plugin's child is still alive"
    sleep 0.1
done

expect 1 run "${small[@]}" --plugin mine.py --python ./absent --csv -
has err 'cannot run ./absent'
same "$(cells out impl)" 'openblas fused mine'
expect 1 run "${small[@]}" --plugin mine.py --python true
has err 'give --python a Python of version 3.10'
expect 2 run --plugin absent.py
has err 'write it first'
expect 2 run --python "$python" --impl tuned
has err 'add torch to --impl'

# tests/interop has the real PyTorch.
mkdir broken
echo 'import its_own_part' >broken/torch.py
PYTHONPATH=broken expect 1 run "${small[@]}" --workload layer,merge,backward --impl torch,tuned --csv -
same "$(grep -c 'torch: ModuleNotFoundError.*choose another Python with --python' err)" 3
same "$(grep -c ',error,openblas,' out)" 4
expect 2 model --model Llama-3.2-1B --impl torch --dtype q4_0
has err 'give --dtype bf16'
