#!/usr/bin/env bash
# A plugin that is rebuilt, well and badly, under the screen.
command -v cc >/dev/null || exit 77
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

"$LORAPROF" new-plugin mine.c >/dev/null

# build NAME [SED_SCRIPT]
build() {
    sed "${2-}" mine.c >"$1.c"
    cc -O1 -shared -fPIC "$1.c" -o "$1.so"
}

# fails NUMBER MESSAGE
fails() {
    await "BUILD $1 FAILED: build 3 is still the one to beat"
    await "$2"
    await DONE
}

build good
build version 's/= LORAPROF_PLUGIN_VERSION/= 7/'
build wrong 's/return sum;/return sum + 1;/'
build crash 's/return sum;/__builtin_trap();/'
build endless 's/return sum;/for (;;) {}/'

launch '' '--workload forward --time 50ms --plugin mine.so --plugin-timeout 1s --csv log.csv'
await 'BUILD 1 FAILED'
await 'build it first'
cp good.so next.so
mv next.so mine.so
await 'BUILD 2 GIVES THE RIGHT RESULT'
await DONE
cp good.so mine.so
await 'against mine~ (build 2)'
await 'against tuned'
await 'against openblas'
await DONE

head -c 2000 good.so >mine.so
fails 4 'half written'
cp version.so mine.so
fails 5 "loraprof's header"
cp wrong.so mine.so
fails 6 'wrong result'
cp crash.so mine.so
fails 7 'it crashed'
cp endless.so mine.so
fails 8 'endless loop'
rm mine.so
fails 9 'cannot read mine.so'

cp good.so mine.so
await 'against mine~ (build 3)'
await DONE
press q
await_status 0
(($(grep -c ',mine~,' log.csv) == 8)) || fail "$(<log.csv)"
