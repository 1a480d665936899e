#!/usr/bin/env bash
# The live screen under resizing, signals, poor terminals and a hang-up.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

launch_and_watch() {
    launch "$1" "--watch ${2-}"
    await 'adapter adds'
}

has_mouse() { [[ $(pane '#{mouse_any_flag}') == 1 ]]; }
shows_either() { shows "$1" || shows "$2"; }
has_ended() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }
is_interrupted_in() { grep -q ',fused,.*,interrupted,' "$1"; }

# outlasts_resizing TEXT KEYS...: the keys open something that shows the text.
outlasts_resizing() {
    press "${@:2}"
    await "$1"
    resize 1 1
    eventually lacks "$1"
    resize 30 6
    resize 80 24
    await "$1"
}

# ESCDELAY would have curses wait for ten minutes after each Esc.
any_size_works_with_each_prompt_open() {
    launch_and_watch ESCDELAY=600000
    local opener
    for opener in 'Help: Live,?' 'Options of,o' 'Enter saves,e' 'Save as settings,C-s' \
        'The same without,c' 'newest first,!'; do
        outlasts_resizing "${opener%,*}" "${opener##*,}"
        press Escape
        eventually lacks "${opener%,*}"
    done
    outlasts_resizing '› 12' '=' 1 2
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
    await 'Time per call'
    eventually has_mouse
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

half_a_mouse_report_blocks_nothing() {
    launch_and_watch TERM=xterm-256color
    term send-keys -l $'\e[<0;5'
    resize 100 30
    await 'q Quit'
    kill -TERM "$(<pid)"
    await_status 143
    resize 120 36
}

a_crash_restores() {
    launch_and_watch ASAN_OPTIONS=handle_segv=0
    eventually has_mouse
    kill -SEGV "$(<pid)"
    await_status 139
    launch_and_watch ''
    kill -ABRT "$(<pid)"
    await_status 134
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
    works_on TERM=vt100 $'\e\\[([0-9]+;)*3[0-8]'
}

numbers_ignore_the_locale() {
    mkdir locales
    localedef -i de_DE -f ISO-8859-1 locales/de_DE 2>/dev/null ||
        { skip_part 'localedef cannot build de_DE' && return; }
    # glibc's newlocale(), which a library of libcurl's calls, never frees its copy of LOCPATH.
    echo leak:argz_add_sep >leaks
    launch_and_watch "LSAN_OPTIONS=suppressions=leaks LOCPATH=$scratch/locales LC_ALL=de_DE" \
        '--cv-target 2.5% --csv german.csv'
    await '2.5'
    if screen_text | grep -E '[0-9],[0-9]'; then fail 'a decimal comma'; fi
    press q
    await_status 0
    grep -qE ',fused,.*,[0-9]+\.[0-9]+,' german.csv || fail "$(<german.csv)"
}

# The names would set the window's title, whether the screen or a message shows them.
names_cannot_send_escape_sequences() {
    local name=$'x\e]2;injected\a' words
    mkdir "$name.model"
    cp "$SOURCE_DIR/tests/data/models/configs/falcon.json" "$name.model/config.json"
    cp -r "$SOURCE_DIR/tests/data/models/written/dora" "$name.adapter"
    printf '%s = red\ntext = %s\n' "$name" "$name" >"$name.theme"
    echo "$name" >"$name.so"
    sed "s/,tuned,/,$name,/" "$SOURCE_DIR/tests/data/export_format_1.csv" >"$name.csv"
    for words in "--model x*.model --theme ./x*.theme --json \"\$(echo x*.so).json\"" \
        '--adapter x*.adapter' '--dim 64 --plugin ./x*.so' 'view x*.csv'; do
        printf '%q %s\necho "ended with $?"' "$LORAPROF" "$words" >launch
        press 'clear; bash launch' Enter
        eventually shows_either 'q Quit' 'ended with'
        if shows 'q Quit'; then
            press '!'
            await 'newest first'
            press q
        fi
        await 'ended with'
        eventually shell_is_in_front
        press clear Enter
        eventually lacks 'ended with'
    done
    [[ $(pane '#{pane_title}') != *injected* ]] || fail 'the title was set'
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

any_size_works_with_each_prompt_open
a_stop_gives_the_terminal_back
signals_save_and_restore
half_a_mouse_report_blocks_nothing
a_crash_restores
poor_terminals_work
numbers_ignore_the_locale
names_cannot_send_escape_sequences
an_idle_screen_is_silent
hang_up '' hup.csv
hang_up --ignore-signal=HUP nohup.csv
