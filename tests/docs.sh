#!/usr/bin/env bash
# The manual's links lead somewhere, its options exist, and it names every view and export column.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
pages=("$SOURCE_DIR"/{README,CHANGELOG}.md "$SOURCE_DIR"/docs/*.md)

# The anchors that a Markdown page's headings make.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

expect 0 generate man
sed 's/\\-/-/g' out >manual
for page in "${pages[@]}"; do
    while IFS='#' read -r name anchor; do
        target=$(dirname "$page")/${name:-$(basename "$page")}
        [[ -e $target ]] || fail "$page links to $name, which is missing"
        [[ -z $anchor ]] || grep -qxF "$anchor" <(anchors "$target") ||
            fail "$page links to #$anchor, which $target lacks"
    done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")

    # The options left out are those of configure, pkg-config and llama.cpp's converter.
    while read -r option; do
        grep -qP -- "$option(?![a-z-])" manual || fail "$page names $option, which is no option"
    done < <(grep -oP -- '--(?!prefix|host|with|cflags|libs|outtype)[a-z][a-z-]*' "$page" | sort -u)
done

# The manual page lists each view's keys under its number and name, and screen.md has every view.
mapfile -t views < <(sed -n 's/^\.SS "\?\([0-9]\) \+\([A-Za-z]\+\).*/\1 .*\2/p' manual)
((${#views[@]} > 0)) || fail "the manual page lists no view's keys"
for view in "${views[@]}"; do
    grep -q "^| $view" "$SOURCE_DIR/docs/screen.md" || fail "docs/screen.md lacks the view $view"
done

# columns_are_documented ARGS: of the CSV that this command writes. Its checks need not pass.
columns_are_documented() {
    local columns column
    "$LORAPROF" "$@" --csv - >out 2>err || true
    IFS=$',\r' read -ra columns <out || fail "$1 exported nothing"
    for column in "${columns[@]}"; do
        grep -qF "\`$column\`" "$SOURCE_DIR/docs/exports.md" ||
            fail "docs/exports.md lacks $1's column $column"
    done
}

model=$SOURCE_DIR/tests/data/models/written/dora
quick=(--time 5ms --no-remeasure)
columns_are_documented inspect --adapter "$model"
columns_are_documented check --adapter "$model"
columns_are_documented model --adapter "$model" --cache warm "${quick[@]}"
columns_are_documented load --model "$model" --requests 2 --output-tokens 4
columns_are_documented fuse --workload layer --dim 64 "${quick[@]}"
columns_are_documented tune --workload forward --dim 64 "${quick[@]}"
columns_are_documented stress --dim 64 --test sustained --time 50ms
columns_are_documented compare "$SOURCE_DIR"/tests/data/compare/spike_{old,new}.csv
