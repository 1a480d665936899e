#!/usr/bin/env bash
# The built program, as a user or a script meets it.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
quick=(run --dim 32 --impl tuned --time 1ms)

# refused CAUSE ARGS: one line, status 2, and nothing measured.
refused() {
    expect 2 "${@:2}"
    has err "$1"
    errors_are 1
    same "$(<out)" ""
}

# A weak OpenBLAS adds a warning, and a slow machine adds lines of progress.
errors_are() {
    local line count=0
    while read -r line; do
        [[ $line == "loraprof: warning"* || $line == "["* ]] || count=$((count + 1))
    done <err
    same "$count" "$1"
}

test_help() {
    expect 0 run --rank 0 -h
    has out "Usage: loraprof run"
    expect 0 help run
    has out "Usage: loraprof run"
    same "$(($(wc -L <out) <= 80))" 1
    expect 0 list
    has out "alias tuned"
    same "$(($(wc -L <out) <= 80)) $(grep -c avx512 out)" "1 1"
    refused "did you mean 'run'" rnu
    refused "--rank must be from 1 to 4096" run --rank 0
}

test_sweep() {
    expect 0 "${quick[@]}" --dim '16X24, 24×16' --batch 1..2 --csv a.csv --json a.json
    has out "layer 24x16, rank 16, batch 2, f32, warm"
    has out "Best for throughput"
    has out "Best for memory"
    has out "Batch scaling efficiency"
    errors_are 0
    same "$(cells a.csv in)" "16 16 16 16 24 24 24 24"
    same "$(cells a.csv batch)" "1 1 2 2 1 1 2 2"
    same "$(rows_in a.json)" 8
}

test_standard_output() {
    expect 0 "${quick[@]}" --impl openblas,openblas --csv -
    same "$(cells out impl)" "openblas openblas#2"
    expect 0 "${quick[@]}" --batch 1,2 --csv /dev/stdout
    same "$(rows_in out)" 4
    has err "Best for throughput"
    expect 0 "${quick[@]}" --json -
    cp out piped.json
    same "$(rows_in piped.json)" 2
}

test_sample_cap() {
    expect 0 run --workload null --stop cv --cv-window 1000 --max-samples 32 --time 1h --csv -
    same "$(cells out stop) $(cells out samples)" "samples 32"
}

test_bad_paths() {
    echo precious >old.csv
    refused "--force" "${quick[@]}" --csv old.csv
    refused "its own file" "${quick[@]}" --csv old.csv --json ./old.csv --force
    refused "create its folder" "${quick[@]}" --csv old.csv --force --json absent/a.json
    same "$(<old.csv)" precious
    refused "its own file" "${quick[@]}" --csv new --json ./new
    [[ ! -e new ]] || fail "a refusal left a file"
    refused "its own file" "${quick[@]}" --csv - --json /dev/stdout
    refused "name a file" "${quick[@]}" --csv - --json .
    refused "No space left" "${quick[@]}" --csv /dev/full
    expect 0 "${quick[@]}" --csv old.csv --force
    same "$(rows_in old.csv)" 2
}

test_unwritable_table() {
    "$LORAPROF" "${quick[@]}" >/dev/full 2>err && fail "a full disk went unnoticed"
    errors_are 1
    "$LORAPROF" "${quick[@]}" --csv closed.csv >&- 2>err && fail "a closed stream went unnoticed"
    has err "Bad file descriptor"
}

test_disk_that_fills() {
    (ulimit -f 8 && expect 1 "${quick[@]}" --rank 1..64+1 --csv full.csv --json full.json)
    has err "cannot write full.json"
    errors_are 1
    local rows
    rows=$(rows_in full.json)
    [[ $rows =~ ^[1-9] ]] || fail "the JSON file has $rows rows"
    same "$(rows_in full.csv)" $((rows + 2))
}

test_address_space_limit() {
    # A sanitizer cannot start under any such limit.
    (ulimit -v 200000 && "$LORAPROF" --version) >out 2>err ||
        { skip_part 'this build cannot start under a memory limit' && return; }
    (ulimit -v 200000 && expect 2 run --dim 256 --batch 64 --time 1ms)
    errors_are 1
    local more
    more=$(sed -n 's/.*raise it by //p' err)
    (ulimit -v $((200000 + more + 1000)) && expect 0 run --dim 256 --batch 64,2,1 --time 1ms)
}

test_closed_pipe() {
    local status=0
    env --default-signal=PIPE "$LORAPROF" "${quick[@]}" --watch --csv - --json pipe.json 2>err |
        head -n 2 >out || status=$?
    same "$status" 141
    [[ $(rows_in pipe.json) =~ ^[1-9] ]] || fail "rows that were printed were not saved"
}

test_too_large() {
    mkdir -p small/proc
    echo "MemAvailable: 409600 kB" >small/proc/meminfo
    refused "but only 400 MiB is free" "${quick[@]}" --dim 16384 --sysroot small
    expect 1 "${quick[@]}" --dim 16,1048576,8 --csv large.csv
    errors_are 1
    has out "Not measured: needs"
    same "$(cells large.csv in)" "16 16 1048576 1048576 8 8"
    [[ $(cells large.csv stop) =~ ^[^\ ]+\ [^\ ]+\ error\ error\ [tp] ]] || fail "the sweep stopped"
}

test_watch_passes_over_a_refusal() {
    start_until 10 watch.csv "${quick[@]}" --dim 1048576,8 --watch --csv watch.csv
    end_by TERM
}

# The null case has its samples at once; the next would need minutes for as many.
test_signals() {
    local signal
    for signal in INT TERM KILL; do
        start_until 1 "$signal.csv" run --workload null,forward --dim 1024 --rank 256 --batch 64 \
            --impl scalar --min-samples 50000 --json "$signal.json" --csv "$signal.csv"
        until (($(wc -l <"$signal.json") > 2)); do sleep 0.02; done
        end_by "$signal"
        [[ $(cells "$signal.csv" workload) == null* ]] || fail "$signal lost a row"
        [[ $(rows_in "$signal.csv") == [13] ]] || fail "$signal broke the CSV file"
        same "$(rows_in "$signal.json")" "$(rows_in "$signal.csv")"
    done
}

# The case cannot end, and a line of progress has the time left only once it has rounds.
test_interrupted_row() {
    start_until 0 cut.csv run --workload null --min-samples 1000000000000 --csv cut.csv
    until grep -q ' left' err; do
        kill -0 "$background" || fail "it ended early"
        sleep 0.1
    done
    end_by INT
    same "$(cells cut.csv stop)" interrupted
    has out "Interrupted after"
}

test_calls_bring_the_decision() {
    expect 0 run --dim 32 --time 1ms --workload layer,forward --calls 7 --json decided.json
    same "$(grep -c 'at 7 calls per adapter' out)" 1
    local decided='"layer".*"decision": ?"(fuse|separate|merge|undecided)", ?"merge_ns": ?[0-9].*"calls": ?7'
    local empty='"decision": ?null, ?"merge_ns": ?null, ?"break_even_calls": ?null'
    same "$(grep -cE "$decided" decided.json) $(grep -cE "$empty" decided.json)" '6 3'
    expect 0 run --dim 32 --time 1ms --impl fused --stop overhead --json plain.json
    same "$(grep -cE "$empty" plain.json)" 3
    expect 0 run --dim 32 --time 1ms --dtype q8_0 --calls 7 --csv -
    has err "at 7 calls per adapter"
    has err "then quantise to q8_0: that keeps"
    same "$(cells out impl)" "openblas dense base separate fused merged"
    expect 0 "${quick[@]}" --calls 7
    has out "A decision needs 'base'"
    expect 0 run --dim 32 --time 1ms
    same "$(grep -c 'per adapter' out)" 0
}

test_adapters_without_a_mixed_batch_get_a_warning() {
    expect 0 "${quick[@]}" --adapters 4
    has err "--adapters changes nothing"
    expect 0 "${quick[@]}" --adapters 4 --workload forward,mixed
    same "$(grep -c 'changes nothing' err)" 0
}

test_a_scalar_baseline_names_no_library() {
    expect 0 "${quick[@]}" --workload ewc --csv ewc.csv
    has out "EWC state"
    same "$(cat out err ewc.csv | grep -c weak_baseline) $(grep -ci blas out)" "0 0"
}

test_a_missing_library_costs_only_its_own_row() {
    LORAPROF_ONEDNN=./nothing.so expect 1 run --impl onednn,fused --dim 32 --time 2ms
    has out 'onednn   error: cannot load oneDNN (./nothing.so'
    [[ $(<out) =~ 1\ pass\ +[0-9] ]] || fail 'fused was not timed'
    LORAPROF_ONEDNN=libm.so.6 expect 1 run --impl onednn --dim 32 --time 2ms
    has out 'not oneDNN 2 or 3'
}

for test in $(compgen -A function test_); do
    echo "$test"
    "$test"
done
