#!/usr/bin/env bash
# Holds the design's rules that a search of the sources can check.
set -euo pipefail
cd "$SOURCE_DIR/src"
folders=(base stats kernels cuda machine io model decoder workloads engine report features options resolve tui cli)
status=0

fail_if_any() {
    [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2"; status=1; }
}

for folder in */; do
    [[ " ${folders[*]} " == *" ${folder%/} "* ]] || fail_if_any "Missing from this test" "$folder"
done

for ((i = 0; i < ${#folders[@]}; i++)); do
    folder=${folders[i]}
    [[ -d $folder ]] || continue
    for later in "${folders[@]:i+1}"; do
        fail_if_any "$folder must not use $later" "$(grep -rn "#include \"$later/" "$folder" || :)"
    done
    [[ $folder == tui || $folder == cli ]] && continue
    fail_if_any "$folder must return errors, not print or exit" \
        "$(grep -rnE '\b(printf|puts|perror|exit)\(|\bstd(out|err)\b[,)]' "$folder" || :)"
done

opens='\b(f?open|opendir|access|l?stat|realpath|dlopen|model_source_(load|read)|plan_check|gpu_describe)\('
fail_if_any "options must open no file and no device" "$(grep -rnE --include='*.c' \
    "$opens|#include \"(base/(path|save)\.h|(io|machine|cuda|model/read|workloads/providers)/)" options || :)"
fail_if_any "A pane must return an outcome, not change the screen" \
    "$(grep -nE '#include "tui/(ui\.h|actions\.h|dialogs/|session/)|\bui(->|_[a-z_]+\()' tui/pane.[ch] || :)"

for header in 'n?curses' cblas; do
    users=$(grep -rlE "#include <(ncursesw/)?$header\.h>" . || :)
    (($(wc -l <<<"$users") == 1)) || fail_if_any "Only one file may include $header.h" "$users"
done
fail_if_any "Files hold numbers in the C locale, so only LC_CTYPE may be set" \
    "$(grep -rnE '\b(set|use)locale\(' . | grep -v 'setlocale(LC_CTYPE' || :)"
exit $status
