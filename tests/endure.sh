#!/usr/bin/env bash
# tests/endure.sh [MINUTES]: keeps the screen watching, with changing parameters and views, for 30
# minutes by default. Fails if it holds more in the last third of that time than in the middle one.
# $LORAPROF names the program, if it is not build/loraprof.
here=$(dirname "$(realpath "$0")")
LORAPROF=$(realpath "${LORAPROF:-$here/../build/loraprof}")
minutes=${1:-30}
if [[ ! $minutes =~ ^[1-9][0-9]*$ || ! -x $LORAPROF ]] || ! command -v tmux >/dev/null; then
    echo "usage: $0 [MINUTES], with tmux installed and the program built" >&2
    exit 2
fi
# shellcheck source=support/tmux.sh
source "$here/support/tmux.sh"

names=(rss_kib threads descriptors children)
slack=(1024 0 0 0)
workloads=(layer forward merge dora backward relu-add multi mixed)
model=$here/data/models/written/dora
RANDOM=1

keys() {
    for key in "$@"; do
        press "$key"
        sleep 0.15
    done
}

# set_option NAME VALUE: Live lists its options in the order of --help.
set_option() {
    local place
    place=$(grep -n -m 1 -e "^  --$1 " options | cut -d: -f1)
    keys o Home
    ((place == 1)) || term send-keys -N $((place - 1)) Down
    keys Enter C-u "$2" Enter Escape
}

change_case() {
    set_option workload "${workloads[RANDOM % ${#workloads[@]}]}"
    set_option dim $((32 * (1 + RANDOM % 16)))
    set_option batch $((1 + RANDOM % 16))
    keys Tab + - p b t
    sleep 1
}

visit_view() {
    case $1 in
    0) keys 2 m v z Escape ;;
    1) keys 3 Down s ;;
    2) keys 4 s r ;;
    3) keys 5 p C-u "$model" Enter && sleep 1 && keys L ;;
    4) keys 6 e Enter ;;
    esac
    sleep 2
    resize $((80 + RANDOM % 120)) $((24 + RANDOM % 30))
    keys Escape 1
}

# Every sample is taken in the same state, so that only what was left behind can differ.
settle() {
    resize 120 36
    set_option workload layer
    set_option dim 64
    set_option batch 1
    eventually shows 'layer 64x64'
    eventually shows watching
    sleep 0.5
}

sample() {
    local tasks=("/proc/$pid/task"/*) descriptors=("/proc/$pid/fd"/*)
    echo "$SECONDS $(awk '/^VmRSS/ { print $2 }' "/proc/$pid/status") ${#tasks[@]}" \
        "${#descriptors[@]} $(pgrep -c -P "$pid" || :)"
}

# most COLUMN FROM TO: the column's greatest value between those seconds.
most() {
    awk -v column=$(($1 + 2)) -v from="$2" -v to="$3" \
        '$1 >= from && $1 < to && $column > most { most = $column } END { print most + 0 }' samples
}

"$LORAPROF" --help | grep -e '^  --' >options
launch "XDG_STATE_HOME=$scratch/state" '--watch --time 100ms --csv log.csv --log-every 1s'
pid=$(<pid)
await watching
SECONDS=0
total=$((60 * minutes))
printf '%8s %8s %8s %12s %9s\n' seconds "${names[@]}"
for ((lap = 0, shown = 0; SECONDS < total; lap++)); do
    change_case
    visit_view $((lap % 5))
    settle
    read -ra row < <(sample | tee -a samples)
    if ((row[0] * 10 >= shown * total)); then
        printf '%8s %8s %8s %12s %9s\n' "${row[@]}"
        shown=$((shown + 1))
    fi
done
keys q
await_status 0
echo "$lap laps, $(($(wc -l <log.csv) - 1)) rows logged"

status=0
for i in "${!names[@]}"; do
    middle=$(most "$i" $((total / 3)) $((2 * total / 3)))
    last=$(most "$i" $((2 * total / 3)) $((2 * total)))
    verdict=flat
    ((last <= middle + slack[i])) || verdict=GROWS status=1
    echo "${names[i]}: at most $middle in the middle third, and $last in the last: $verdict"
done
exit "$status"
