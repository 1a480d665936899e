#!/usr/bin/env bash
# Pasting and the numeric keypad, in a real terminal.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

# paste_text [-p] <TEXT: with -p, tmux brackets it if the program has asked for that.
paste_text() {
    term load-buffer -
    term paste-buffer "$@"
}

start() {
    launch "${1-}" '--time 100ms'
    await DONE
}

is_ignored() {
    paste_text "$@"
    await 'Pasted text was ignored'
    press Escape
    eventually lacks 'Pasted text was ignored'
}

# The shell reads a paste without brackets, and nothing before it.
shell_gets_a_plain_paste() {
    eventually shell_is_in_front
    rm -f plain
    echo 'touch plain' | paste_text -p
    eventually test -e plain
    [[ ! -e leaked ]] || fail 'the shell ran pasted text'
}

flood() { seq -f 'echo q%g >leaked' 10000; }

pastes_are_no_keys() {
    start
    printf q | is_ignored -p
    printf '/home/q/x\necho >leaked\n' | is_ignored -p
    printf 'a\e[31mq\e\003\032\e[201~q\e[' | is_ignored -p
    printf '/home/q/x\necho >leaked\n' | is_ignored
    flood | is_ignored -p
    flood | is_ignored
    shows 'rank 16, batch 1' || fail 'the case has changed'
    press '='
    await 'Set the rank'
    flood | paste_text -p
    await 'too long'
    printf '\e[1m24\n' | paste_text -p
    await '› 24'
    press Enter
    await 'rank 24, batch 1'
}

the_keypad_types() {
    press '=' KP1 KP2 KPEnter
    await 'rank 12, batch 1'
    press KP+
    await 'rank 16, batch 1'
    term send-keys -l $'\eOX\eOq\eOr\eOs\eOt\eOu\eOv\eOw\eOx\eOy\eOp\eOn\eOl\eOm\eOk\eOj\eOo'
    await '› 1234567890.,-+*/'
    press C-u
    term send-keys -l $'\eOy\eOM'
    await 'rank 9, batch 1'
}

brackets_end_with_the_screen() {
    press C-z
    shell_gets_a_plain_paste
    press fg Enter
    await 'Time per call'
    press '?'
    await 'Show this help'
    printf q | is_ignored -p
    press q
    shell_gets_a_plain_paste
    start ASAN_OPTIONS=handle_segv=0
    kill -SEGV "$(<pid)"
    shell_gets_a_plain_paste
}

a_signal_leaves_no_paste_behind() {
    start
    flood | paste_text -p
    kill -TERM "$(<pid)"
    shell_gets_a_plain_paste
}

the_command_on_screen_repeats_a_path_with_a_comma() {
    local folder="it's a long name, \$(for) a folder that does not fit on one line of the window"
    mkdir "$folder" bin
    ln -s "$LORAPROF" bin/loraprof
    "$LORAPROF" new-plugin one.c >/dev/null
    cc -shared -fPIC one.c -o one.so
    cp one.so "$folder/t,wo.so"
    launch '' "--time 10ms --workload forward --plugin it*/t,wo.so --plugin one.so"
    await DONE
    resize 60 24
    press c
    await 'The same without'
    screen_text | sed -n '/^loraprof run/,/[^\]$/p' >repeat
    PATH=$scratch/bin:$PATH sh repeat >report || fail "$(<repeat)"
    [[ $(<report) == *'t,wo against'*'one against'* ]] || fail "$(<report)"
    press q
    await_status 0
}

pastes_are_no_keys
the_keypad_types
brackets_end_with_the_screen
a_signal_leaves_no_paste_behind
the_command_on_screen_repeats_a_path_with_a_comma
