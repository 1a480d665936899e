#!/usr/bin/env bash
# Fuzzes one of the readers with libFuzzer, under AddressSanitizer and UBSan. It needs clang.
set -euo pipefail
if [[ ! ${1-} =~ ^(safetensors|gguf|config|folder)$ ]]; then
    echo "Usage: $0 safetensors|gguf|config|folder [SECONDS [FOLDER]]" >&2
    exit 2
fi
reader=$1 seconds=${2-600}
root=$(cd "$(dirname "$0")/../.." && pwd)
# The program, its corpus and any input that breaks it are kept here.
mkdir -p "${3-$root/build/fuzz}/$reader/corpus"
folder=$(cd "${3-$root/build/fuzz}/$reader" && pwd)
written=$root/tests/data/models/written

build() {
    local sources libraries
    sources=("$root"/src/base/{error,path,text,units}.c "$root"/src/model/{,families/,read/}*.c
        "$root"/src/io/{input,json}_file.c "$root"/src/kernels/dtype.c "$root"/tests/fuzz/*.c)
    [[ -x $folder/fuzzer && -z $(find "${sources[@]}" -newer "$folder/fuzzer") ]] && return
    read -ra libraries < <(pkg-config --cflags --libs jansson libpcre2-8)
    clang -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        -D_GNU_SOURCE -DTRIAL="trial_$reader" -DSOURCE_DIR="\"$root\"" \
        -I"$root/src" -I"$root/include" -I"$root/tests" \
        "${sources[@]}" "${libraries[@]}" -lm -o "$folder/fuzzer"
}

seed() {
    local file count=0 length
    cp "$root/tests/fuzz/seeds/$reader"-* "$folder/corpus/"
    while read -r file; do
        count=$((count + 1))
        cp "$file" "$folder/corpus/seed-$count"
        [[ $reader == safetensors ]] || continue
        length=$(od -An -N4 -tu4 "$file")
        head -c $((8 + length)) "$file" | tail -c +9 >"$folder/corpus/header-$count"
    done < <(find "$written" "$root/tests/data/models/configs" -name "*.${reader/config/json}" | sort)
}

build
seed
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$folder/fuzzer" -max_total_time="$seconds" -timeout=20 -max_len=40000 -print_final_stats=1 \
    -dict="$root/tests/fuzz/words.dict" -artifact_prefix="$folder/" "$folder/corpus"
