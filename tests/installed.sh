#!/usr/bin/env bash
# For `make installcheck`: the program and the library, from where they were installed.
LORAPROF=$BINDIR/loraprof
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

for file in "$@"; do
    [[ -s $file ]] || fail "$file is missing"
done

expect 0 run --dim 64 --time 5ms --csv -
same "$(cells out impl)" 'openblas dense base separate fused merged'
expect 0 list
has out high-contrast

# It needs no source tree for its themes, even once it is moved.
mkdir -p moved/{bin,share/loraprof}
cp "$LORAPROF" moved/bin
cp -r "$THEMESDIR" moved/share/loraprof/themes
mv moved/share/loraprof/themes/{dark,moved-along}.theme
moved/bin/loraprof list >out
has out moved-along

export PKG_CONFIG_PATH=$LIBDIR/pkgconfig
read -ra flags < <(pkg-config --cflags --libs loraprof)
read -ra cc <<<"$CC"
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```c$/,/^```$/{/```/!p}' "$SOURCE_DIR/docs/library.md" >example.c
"${cc[@]}" example.c -o example "${flags[@]}" -lm
same "$(LD_LIBRARY_PATH=$LIBDIR ./example)" '7 14'

expect 0 new-plugin mine.c
"${cc[@]}" -O2 -shared -fPIC mine.c -o mine.so
expect 0 run --workload forward --dim 64 --time 5ms --plugin mine.so
has out mine
echo "The installed program and library work."
