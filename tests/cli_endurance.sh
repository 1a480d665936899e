#!/usr/bin/env bash
# The commands where memory, CPUs, the disk, the home or a reader fails them, and beside each other.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
cp -R "$SOURCE_DIR/tests/data/models/written/dora" "$SOURCE_DIR/tests/data/export_format_1.csv" .
chmod -R u+w .
run=(run --workload null --time 1ms --no-remeasure)
fuse=(fuse --workload relu-add --time 1ms --no-remeasure)
measuring=('run --dim 32 --time 1ms' 'fuse --workload relu-add --dim 32' 'tune --dim 32'
    'model --model dora' 'load --model dora' 'stress --dim 32')

# stall ARGS: runs the program in the background, with its output in a pipe that is full.
stall() {
    rm -f stalled
    mkfifo stalled
    exec 3<>stalled
    "$LORAPROF" "$@" >&3 2>&3 &
    background=$!
    until [[ -s kept.json ]]; do sleep 0.02; done
    dd if=/dev/zero of=stalled bs=1 oflag=nonblock 2>/dev/null || :
    local seen=
    until [[ $seen == "$(wc -c <kept.json)" ]]; do
        seen=$(wc -c <kept.json)
        sleep 0.1
    done
}

test_a_stalled_pipe_does_not_outlast_a_signal() {
    stall "${run[@]}" --watch --json kept.json
    end_by INT
    [[ $(rows_in kept.json) =~ ^[0-9]+$ ]] || fail "the file is broken"
    rm -f kept.json
    stall "${run[@]}" --watch --json kept.json --csv -
    end_by TERM
    exec 3>&-
}

test_a_closed_pipe_is_silent_and_loses_no_history() {
    local status=0
    env --default-signal=PIPE "$LORAPROF" "${fuse[@]}" --dim 1..9999+1 --csv piped.csv 2>err |
        grep -q 'relu-add 5,' || status=$?
    same "$status $(grep -c 'cannot write' err)" "141 0"
    expect 0 "${fuse[@]}" --predict
    has out "holds $(($(wc -l <piped.csv) - 1)) measurements"
}

test_too_little_address_space() {
    # A sanitizer cannot start under any such limit.
    (ulimit -v 100000 && "$LORAPROF" --version) >out 2>err ||
        { skip_part 'this build cannot start under a memory limit' && return; }
    local command words more
    for command in "${measuring[@]}"; do
        read -ra words <<<"$command"
        (ulimit -v 100000 && "$LORAPROF" "${words[@]}" --csv -) >out 2>err && fail "$command ran"
        has err 'ulimit -v`'
        has err 'raise '
    done
    (ulimit -v 100000 && expect 2 "${run[@]}")
    more=$(sed -n 's/.*raise it by //p' err)
    [[ -z $more ]] || (ulimit -v $((100000 + more + 1000)) && expect 0 "${run[@]}")
}

test_a_sound_file_is_not_blamed_for_a_lack_of_memory() {
    (ulimit -v 40000 && "$LORAPROF" --version) >out 2>err ||
        { skip_part 'this build cannot start under a memory limit' && return; }
    awk 'BEGIN { printf "{\"a\": ["; while (i++ < 1000000) printf "{},"; print "0]}" }' >large.json
    (ulimit -v 40000 && expect 2 inspect --model large.json)
    has err 'out of memory'
}

test_one_cpu() {
    local cpu command words
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    for command in "${measuring[@]/%/ --threads 2}" 'run --batch 1,2 --workers 2'; do
        read -ra words <<<"$command"
        taskset -c "$cpu" "$LORAPROF" "${words[@]}" >out 2>err && fail "$command ran"
        has err 'more than the 1 CPU'
    done
    taskset -c "$cpu" "$LORAPROF" "${run[@]}" >out 2>err || fail "one CPU is not enough"
}

test_no_room_for_the_output() {
    local command words
    for command in "${measuring[@]}" 'inspect --adapter dora' list \
        'compare export_format_1.csv export_format_1.csv'; do
        read -ra words <<<"$command"
        "$LORAPROF" "${words[@]}" >/dev/full 2>err && fail "$command did not notice"
        has err 'No space left'
    done
}

test_a_full_disk_keeps_what_was_there() {
    echo precious >mine.c
    (ulimit -f 1 && expect 2 new-plugin mine.c --force && expect 2 new-plugin other.c)
    same "$(cat ./*.c)" precious

    expect 0 "${fuse[@]}" --dim 1..8+1
    cp -R "$XDG_STATE_HOME" before
    (ulimit -f 1 && expect 0 "${fuse[@]}" --dim 9)
    has err 'ulimit -f'
    diff -r before "$XDG_STATE_HOME" || fail "the history changed"
}

test_no_home() {
    touch file
    XDG_STATE_HOME='' HOME=$scratch/file expect 0 "${fuse[@]}" --dim 8,16
    same "$(grep -c 'Not a directory' err)" 1
    XDG_STATE_HOME='' HOME='' expect 0 "${fuse[@]}" --dim 8
    has err 'there is no home'
    XDG_STATE_HOME='' HOME=$scratch/file expect 0 fuse --clear
}

test_two_copies_share_a_history() {
    "$LORAPROF" "${fuse[@]}" --dim 1..30+1 >other 2>&1 &
    background=$!
    expect 0 "${fuse[@]}" --dim 31..60+1
    wait "$background"
    background=
    expect 0 "${fuse[@]}" --predict
    has out 'holds 60 measurements'
}

for test in $(compgen -A function test_); do
    echo "$test"
    rm -rf "$XDG_STATE_HOME"
    "$test"
done
