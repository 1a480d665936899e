#!/usr/bin/env bash
# After Ctrl-C, a command says truly what became of its results.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

# interrupt_at FILE TEXT ARGS: sends SIGINT once the file has the text, and leaves the last notice in last.
interrupt_at() {
    : >"$1"
    "$LORAPROF" "${@:3}" >out 2>err &
    background=$!
    until [[ $(<"$1") == *"$2"* ]]; do
        kill -0 "$background" || fail "it ended early"
        sleep 0.02
    done
    end_by INT
    last=$(tail -n 1 err)
}

interrupt_at out OpenBLAS run --dim 32 --warmup 1000000000000 --csv none.csv
same "$last" 'loraprof: interrupted before any result was ready'

watch=(run --dim 32 --time 1ms --watch)
interrupt_at out rounds "${watch[@]}"
same "$last" 'loraprof: interrupted: the results so far are shown'
interrupt_at out fused "${watch[@]}" --csv -
same "$last" 'loraprof: interrupted: the results so far are shown'
interrupt_at out rounds "${watch[@]}" --csv some.csv
same "$last" 'loraprof: interrupted: the results so far are shown and saved'
