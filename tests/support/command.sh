# shellcheck shell=bash
# For scripts that run $LORAPROF. They work in a scratch folder, and end at the first failure.
set -euo pipefail
# shellcheck source=support/scratch.sh
source "${BASH_SOURCE[0]%/*}/scratch.sh"
background=
status=0
trap 'status=$?; [[ -z $background ]] || kill -KILL "$background"; clean_up $status' EXIT
export XDG_STATE_HOME=$scratch/state XDG_CONFIG_HOME=$scratch/config

fail() {
    echo "FAIL at line ${BASH_LINENO[-2]}: $*" >&2
    tail -n 20 out err >&2
    exit 1
}

# expect STATUS ARGS: runs the program, and leaves its streams in the files out and err.
expect() {
    local status=0
    "$LORAPROF" "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "status $status, not $1: ${*:2}"
}

# has FILE TEXT. Where a report wraps a sentence depends on the figures in it, so wraps are undone.
has() {
    local text
    text=$(<"$1")
    [[ $text == *"$2"* || ${text//$'\n  '/ } == *"$2"* ]] || fail "$1 lacks '$2'"
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || fail "'$1' is not '$2'"
}

# cells FILE COLUMN: that column of each row, on one line. No cell before it may hold a comma.
cells() {
    local names index=0
    IFS=, read -ra names <"$1"
    while [[ ${names[index]} != "$2" ]]; do index=$((index + 1)); done
    tail -n +2 "$1" | cut -d, -f$((index + 1)) | paste -sd' '
}

# rows_in FILE: counts a CSV or JSON file's rows, or says that it ends in mid-row.
rows_in() {
    local shape='^format,.*'$'\r''$' frame=1
    [[ $1 != *.json ]] || shape='^\[('$'\n''\{.*\})?'$'\n''\]$' frame=2
    if [[ $(<"$1") =~ $shape ]]; then echo $(($(wc -l <"$1") - frame)); else echo broken; fi
}

# start_until ROWS FILE ARGS: runs the program in the background until FILE has that many rows.
start_until() {
    "$LORAPROF" "${@:3}" >out 2>err &
    background=$!
    until [[ -f $2 ]] && (($1 == 0 || $(wc -l <"$2") > $1)); do
        kill -0 "$background" || fail "it ended early"
        sleep 0.02
    done
}

# end_by SIGNAL: the program in the background must die by it.
end_by() {
    local status=0
    kill "-$1" "$background"
    wait "$background" 2>/dev/null || status=$?
    background=
    same "$status" $((128 + $(kill -l "$1")))
}
