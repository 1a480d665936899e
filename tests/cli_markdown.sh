#!/usr/bin/env bash
# --markdown gives a whole document, whatever the command and however it ends.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

adapter=$SOURCE_DIR/tests/data/models/written/dora
quick=(--time 5ms --no-remeasure)
expect 0 --version
version=$(head -n 1 out)

# is_document COMMAND: in out, the answer is before any table, and the command and machine last.
is_document() {
    [[ $(grep -m 1 '^\(\*\*\||\)' out) == '**'* ]] || fail "a table is before the answer"
    [[ $(tail -n 5 out) == $'```sh\n'"loraprof $1 "*$'\n```\n\n'"$version on "* ]] ||
        fail "it does not end with its command and machine"
    if grep -q '^ ' out; then fail "a line is indented, as text is"; fi
}

# pasted STATUS ARGS
pasted() {
    expect "$@" --markdown
    is_document "$2"
}

pasted 0 run --dim 32 --batch 1,2 "${quick[@]}" --csv run.csv
same "$(grep -c '^### layer' out)" 2
has out '|---|'
pasted 0 fuse --workload relu-add,layer --dim 32 "${quick[@]}"
has out '**Of 2 cases: '
pasted 0 tune --dim 64 --min-gain 1e6% "${quick[@]}"
has out '**No change proved a gain'
has out '| prefetch | on | off |'
if grep -q '&#96;' out; then fail "a command's backticks are escaped"; fi
pasted 0 tune --show
pasted 0 model --adapter "$adapter" --cache warm "${quick[@]}"
pasted 0 compare run.csv run.csv
pasted 0 doctor
pasted 3 stress --dim 32 --test sustained --time 1us
has out '**1 of 1 check could not be judged.**'
pasted 1 load --model "$adapter" --requests 2 --output-tokens 4 --budget 'memory<1KiB'
has out 'FAILED'

pasted 1 run --dim 32 "${quick[@]}" --budget 'memory<1KiB' --budget 'median<1s'
[[ $(head -n 1 out) == '**1 of 2 checks FAILED: budget memory'* ]] || fail "the failure is not first"
has out "--budget 'memory<1KiB' --budget 'median<1s'"

# The command that is shown runs again, whatever its paths hold.
name=$'@me *x* ```\n#1'
cp -r "$adapter" "$name"
expect 0 inspect --adapter "$name" --markdown
cp out first
has out "\`@me\` \\*x\\* "
loraprof() { "$LORAPROF" "$@"; }
eval "$(grep '^loraprof inspect' first)" >again
cmp first again || fail "the command gives another report"

expect 2 run --markdown --csv -
has err 'needs standard output'
expect 2 run --markdown --csv run.csv
same "$(<out)" ''

start_until 1 long.csv run --dim 32 --time 1ms --watch --markdown --csv long.csv
end_by INT
is_document run
has out '**Interrupted: these are the results so far.**'
