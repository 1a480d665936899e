#!/usr/bin/env bash
# The live screen under resizing, signals, poor terminals and a hang-up.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

launch_and_watch() {
    launch "$1" "--watch ${2-}"
    await p50
}

has_ended() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }
is_interrupted_in() { grep -q ',fused,.*,interrupted,' "$1"; }

any_size_works_with_a_prompt_open() {
    launch_and_watch ''
    press '=' 1 2
    await '› 12'
    resize 1 1
    eventually lacks Variants
    resize 30 6
    await '› 12'
    resize 80 24
    await 'Machine'
    press Enter
    await '[12]'
    resize 120 36
    await 'rank 12, batch 1'
}

a_stop_gives_the_terminal_back() {
    press C-z
    eventually shell_is_in_front
    eventually modes_are_restored
    press fg Enter
    await Variants
    press Down
    await 'Latency over time: merged'
    press q
    await_status 0
}

signals_save_and_restore() {
    launch_and_watch '' '--csv int.csv'
    press C-c
    await_status 130
    is_interrupted_in int.csv || fail "$(<int.csv)"
    launch_and_watch '' '--csv term.csv'
    kill -TERM "$(<pid)"
    await_status 143
    is_interrupted_in term.csv || fail "$(<term.csv)"
}

a_crash_restores() {
    launch_and_watch ASAN_OPTIONS=handle_segv=0
    kill -SEGV "$(<pid)"
    await_status 139
}

# works_on 'VARIABLES' PATTERN: no byte of the screen, colours included, matches the pattern.
works_on() {
    launch_and_watch "$1"
    if term capture-pane -p -e | LC_ALL=C grep -qE "$2"; then fail "$1 gave $2"; fi
    press q
    await_status 0
}

poor_terminals_work() {
    works_on LC_ALL=C $'[\x80-\xff]'
    works_on NO_COLOR=1 $'\e\\[([0-9]+;)*3[0-8]'
    works_on TERM=xterm '38;5'
    works_on TERM=not-installed 'not-installed'
}

an_idle_screen_is_silent() {
    launch '' '--time 100ms'
    await DONE
    await 'q Quit'
    term pipe-pane "cat >$scratch/output"
    sleep 1.2
    term pipe-pane
    [[ ! -s output ]] || fail "it wrote $(wc -c <output) bytes"
    press q
    await_status 0
}

# hang_up 'VARIABLES' FILE
hang_up() {
    launch_and_watch "$1" "--csv $2"
    local pid
    pid=$(<pid)
    term respawn-pane -k
    eventually has_ended "$pid"
    is_interrupted_in "$2" || fail "$(<"$2")"
    await 'ready$'
}

any_size_works_with_a_prompt_open
a_stop_gives_the_terminal_back
signals_save_and_restore
a_crash_restores
poor_terminals_work
an_idle_screen_is_silent
hang_up '' hup.csv
hang_up --ignore-signal=HUP nohup.csv
