#!/usr/bin/env bash
# A ggml that is missing or does not fit spoils only its own rows. tests/interop has real ones.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
quick=(--dim 64 --time 2ms --min-samples 1)

# fails_with TEXT ARGS
fails_with() {
    expect 1 run "${quick[@]}" --csv rows.csv --force "${@:2}"
    has err "$1"
    [[ $(grep ,fused, rows.csv) != *"$1"* ]] || fail 'the error is on the wrong row'
    has out 'loraprof + adapter, 1 pass'
}

mkdir -p 'a [b]*'/{bin,lib}
folder=$PWD/'a [b]*'
PATH=$folder/bin "$LORAPROF" run "${quick[@]}" --impl ggml >out 2>err && fail 'it found a ggml'
has err 'no llama-server or ollama on PATH'
fails_with 'has no ggml: give --ggml' --ggml "$folder"

echo 'not a library' >"$folder/lib/libggml-base.so"
fails_with 'cannot load ggml' --ggml "$folder"

echo 'int unused;' | cc -shared -fPIC -xc - -o "$folder/lib/libggml-base.so"
fails_with 'no libggml-cpu beside' --ggml "$folder"

# The build that scores 0 must be passed over: this CPU cannot run it.
echo 'int ggml_backend_score(void) { return 0; } int ggml_init;' |
    cc -shared -fPIC -xc - -o "$folder/lib/libggml-cpu-future.so"
echo 'int unused;' | cc -shared -fPIC -xc - -o "$folder/lib/libggml-cpu.so"
fails_with 'has no ggml_init: give --ggml one from 2025 or later' --ggml "$folder"

touch "$folder/bin/llama-server"
chmod +x "$folder/bin/llama-server"
PATH=$folder/bin:$PATH fails_with 'has no ggml_init' --impl ggml,tuned

echo 'int ggml_backend_score(void) { __builtin_trap(); }' |
    cc -shared -fPIC -xc - -o "$folder/lib/libggml-cpu.so"
fails_with 'ggml: it crashed' --ggml "$folder"

expect 2 run --ggml "$folder" --impl tuned
has err 'add that to --impl'
expect 2 model --adapter "$SOURCE_DIR/tests/data/models/written/dora" --impl ggml
has err 'ggml does not run DoRA'
