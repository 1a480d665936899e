# shellcheck shell=bash
# A shell in a private tmux, in a scratch folder, for tests that need a real terminal.
set -euo pipefail
command -v tmux >/dev/null || exit 77
# shellcheck source=support/scratch.sh
source "${BASH_SOURCE[0]%/*}/scratch.sh"
export LC_ALL=C.UTF-8
export XDG_CONFIG_HOME=$scratch/config
unset TMUX NO_COLOR
ulimit -c 0

term() {
    tmux -u -S "$scratch/socket" -f /dev/null "$@"
}
status=0
trap 'status=$?; term kill-server 2>/dev/null || :; clean_up $status' EXIT

screen_text() {
    term capture-pane -p
}

fail() {
    echo "FAILED in ${FUNCNAME[*]:1}: $*"
    screen_text || :
    exit 1
}

# Seconds. It is there to end a hang, so it is far more than a busy machine needs under a sanitizer.
patience=300

# Repeats a command until it succeeds.
eventually() {
    local deadline=$((SECONDS + patience))
    until "$@"; do
        ((SECONDS < deadline)) || fail "$*"
        sleep 0.03
    done
}

shows() { [[ $(screen_text) == *"$1"* ]]; }
lacks() { ! shows "$1"; }
await() { eventually shows "$1"; }
press() { term send-keys -- "$@"; }
resize() { term resize-window -x "$1" -y "$2"; }
pane() { term display-message -p "$1"; }

# What a full-screen program must put back.
modes() {
    stty -g -F "$(pane '#{pane_tty}')"
    pane '#{alternate_on} #{cursor_flag} #{keypad_flag} #{keypad_cursor_flag} #{mouse_any_flag}'
    pane '#{mouse_sgr_flag} #{wrap_flag} #{insert_flag} #{scroll_region_upper}'
}
modes_are_restored() { [[ $(modes) == "$shell_modes" ]]; }

# launch 'VARIABLES' 'ARGUMENTS': runs the program on a small case, and leaves its ID in ./pid.
launch() {
    rm -f pid status
    printf 'echo $$ >pid; exec env %s %q --dim 64 %s\n' "$1" "$LORAPROF" "$2" >launch
    press 'clear; bash launch' Enter
    eventually test -s pid
}

# Waits for the shell to come back, and checks the exit status and the terminal.
await_status() {
    eventually shell_is_in_front
    press 'echo $? >status' Enter
    eventually test -s status
    [[ $(<status) == "$1" ]] || fail "the status is $(<status), not $1"
    eventually modes_are_restored
}

shell_is_in_front() {
    local shell
    shell=$(pane '#{pane_pid}')
    (($(ps -o tpgid= -p "$shell") == shell))
}

# Unlike bash, sh does not mend the modes that a killed program leaves.
term new-session -d -x 120 -y 36 'exec env PS1="ready$ " ENV= sh +o emacs -i'
await 'ready$'
shell_modes=$(modes)
