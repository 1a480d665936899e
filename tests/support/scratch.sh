# shellcheck shell=bash
# A scratch folder for a test script, and a way to report a part of the script as skipped.
scratch=$(mktemp -d)
cd "$scratch" || exit

# skip_part REASON: the script goes on, but ends as skipped unless something fails.
skip_part() {
    echo "Skipped: $1" | tee -a "$scratch/skipped" >&2
}

# clean_up STATUS: for the EXIT trap.
clean_up() {
    local has_skipped=false
    [[ ! -e $scratch/skipped ]] || has_skipped=true
    rm -rf "$scratch"
    if (($1 == 0)) && $has_skipped; then exit 77; fi
}
