#!/usr/bin/env bash
# Fuzzes one of the readers with libFuzzer, under AddressSanitizer and UBSan. It needs clang.
set -euo pipefail
readers='safetensors|gguf|config|folder|check_weights|check_config|check_tokens'
if [[ ! ${1-} =~ ^($readers)$ ]]; then
    echo "Usage: $0 $readers [SECONDS [FOLDER]]" >&2
    exit 2
fi
reader=$1 seconds=${2-600}
root=$(cd "$(dirname "$0")/../.." && pwd)
# The build, each reader's corpus and any input that breaks it are kept here.
mkdir -p "${3-$root/build-fuzz}/$reader/corpus"
build=$(cd "${3-$root/build-fuzz}" && pwd)
corpus=$build/$reader/corpus
data=$root/tests/data

build() {
    local flags='-g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
    [[ -f $root/configure ]] || autoreconf --install "$root"
    [[ -f $build/Makefile ]] || (cd "$build" &&
        "$root/configure" --quiet --disable-shared --without-cuda CC=clang CFLAGS="$flags")
    # The kernels parse nothing, and would take many minutes to instrument in full.
    make -s -j"$(nproc)" -C "$build" libkernels.la CFLAGS='-O1 -fsanitize=address'
    make -s -j"$(nproc)" -C "$build" tests/fuzzer
}

# The JSON of safetensors, or about as much of a GGUF as describes its tensors.
header_of() {
    if [[ $1 == *.gguf ]]; then
        head -c 3000 "$1"
    else
        head -c $((8 + $(od -An -N4 -tu4 "$1"))) "$1" | tail -c +9
    fi
}

samples() {
    case $reader in
        check_weights) find "$data/whole" -name '*.gguf' -o -name '*.safetensors' ;;
        check_config) find "$data/whole/decoders" -name '*.json' ;;
        check_tokens) echo "$data/whole/token_ids.txt" ;;
        *) find "$data"/models/{written,configs} -name "*.${reader/config/json}" ;;
    esac
    find "$root/tests/fuzz/seeds" -name "$reader-*"
}

seed() {
    local file count=0
    while read -r file; do
        count=$((count + 1))
        [[ $reader == check_weights ]] || cp "$file" "$corpus/seed-$count"
        if [[ $reader == check_weights || $file == *.safetensors ]]; then
            header_of "$file" >"$corpus/header-$count"
        fi
    done < <(samples | sort)
}

build
seed
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
TRIAL=$reader "$build/tests/fuzzer" -max_total_time="$seconds" -timeout=20 -max_len=40000 \
    -print_final_stats=1 -dict="$root/tests/fuzz/words.dict" -artifact_prefix="$build/$reader/" \
    "$corpus"
