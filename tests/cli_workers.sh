#!/usr/bin/env bash
# Two workers measure each case once, and stop on a signal.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
(($(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc) >= 2)) || exit 77
sweep=(run --dim 32 --rank 1..8 --impl tuned --time 2ms --workers 2)

expect 0 "${sweep[@]}" --csv all.csv
same "$(cells all.csv rank | tr ' ' '\n' | sort -n | paste -sd' ')" "1 1 2 2 4 4 8 8"
has all.csv shared_cache

expect 2 run --dim 32 --workers 2 --threads 2
has err 'not both'
expect 2 run --dim 32 --workers $(($(nproc --all) + 1))
has err '--workers'
expect 0 run --dim 32 --time 2ms --workers 2 --csv -
[[ $(<out) != *shared_cache* ]] || fail "one case shared the cache"

start_until 10 watch.csv "${sweep[@]}" --watch --csv watch.csv
end_by TERM
[[ $(rows_in watch.csv) != broken ]] || fail "the signal broke the file"
