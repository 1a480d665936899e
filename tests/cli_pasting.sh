#!/usr/bin/env bash
# The commands that the program prints work when they are pasted, whatever the names in them.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

small=(--dim 16 --rank 2 --impl tuned --time 2ms --no-remeasure)
mkdir bin
printf '#!/bin/sh\nexec "%s" run %s --csv - "$@"\n' "$LORAPROF" "${small[*]}" >bin/loraprof
chmod +x bin/loraprof
export PATH=$scratch/bin:$PATH

# shellcheck disable=SC2016 # the names are to stay as they are
for name in 'a $(touch ran) `touch ran` "b" !c' "it's" $'x\e]2;title\a\ty\nz' '@a' 'a,b' 'é模' 'a;=1+1'; do
    expect 0 new-plugin "$name.c"
    if LC_ALL=C grep -q '[[:cntrl:]]' out; then fail 'a control character is printed'; fi
    grep '^  ' out >commands
    sh -e commands >out 2>err || fail "$(<commands)"
    [[ -f $name.so && ! -e ran ]] || fail "$(<commands)"
    has out 'plain loops'
done
has out "\"a;'=1+1\""
mv out named.csv
"$LORAPROF" compare named.csv named.csv --json - >out 2>err || :
has out '"impl": "a;=1+1"'

# A list is split only where that leaves files.
mkdir a
cp a,b.so c.so
cp a,b.so d,e.so
for list in a,b.so,c.so,d,e.so c.so,d,e.so,a,b.so; do
    expect 0 run "${small[@]}" --workload forward --plugin "$list" --csv -
    same "$(grep -c 'plain loops' out)" 3
    has out ',"a,b",'
    has out ',"d,e",'
done
"$LORAPROF" run "${small[@]}" --workload forward --plugin a,x.so,c.so >out 2>err && fail 'it ran'
has err 'a,x.so'
