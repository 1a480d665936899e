#!/usr/bin/env bash
# `loraprof view` beside a real `run`, in a real terminal.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

view() {
    rm -f pid status
    press "clear; $(printf %q "$LORAPROF") view $1" Enter
}

measure() {
    "$LORAPROF" run --dim 64 --time 10ms --csv a.csv --force "$@" >/dev/null 2>&1
}

a_run_is_followed() {
    view 'a.csv --theme dark'
    await 'a.csv is not there'
    measure --rank 1,2 --batch 1,2
    await '· 4 cases'
    press e Enter
    await 'Saved the report as loraprof-001.md'
    grep -q '^loraprof view a.csv$' loraprof-001.md || fail "the report lacks its command"
    grep -q '^The cases were measured on ' loraprof-001.md || fail "the report lacks the machine"
    await 'Overhead of the faster'
    measure --workload forward,null,relu-add --rank 1,2,4
    await '· 5 cases'
    term pipe-pane "cat >$scratch/output"
    sleep 1.2
    term pipe-pane
    [[ ! -s output ]] || fail "an idle screen wrote $(wc -c <output) bytes"
    press Enter
    await Convergence
    press 2
    await 'measured on'
    press q
    await_status 0
}

another_commands_file_is_refused() {
    "$LORAPROF" inspect --model Llama-3.2-1B --csv layers.csv >/dev/null
    view layers.csv
    await 'loraprof: layers.csv: '
    await_status 2
    printf 'concurrency,adapters,itl_p50_ms\n1,0,2\n' >load.csv
    view load.csv
    await 'loraprof: load.csv: line 2: this is an export of'
    await_status 2
}

a_run_is_followed
another_commands_file_is_refused
