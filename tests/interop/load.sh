#!/usr/bin/env bash
# `load --url` finds a real server's adapter, applies it to one side only, and counts as it does.
# shellcheck source=interop/servers.sh
source "$SOURCE_DIR/tests/interop/servers.sh"
short=(--prompt-tokens 24 --output-tokens 12 --fixed-lengths --timeout 5m --force --csv rows.csv)

has_figures() {
    local column
    for column in decode_tokens_per_s prompt_tokens_per_s server_decode_tokens_per_s overhead_pct "$@"; do
        [[ $(cells rows.csv "$column") =~ ^-?[0-9] ]] || fail "$column is unknown"
    done
    same "$(cells rows.csv failed_requests)" '0 0'
    has out 'The adapter is applied'
}

start_llama --lora "$MODELS/first.gguf" --lora "$MODELS/second.gguf" --api-key sesame
LORAPROF_API_KEY=other expect 1 load --url "$url"
has err 'set LORAPROF_API_KEY'
export LORAPROF_API_KEY=sesame
expect 0 load --url "$url" --requests 8 "${short[@]}"
has out 'with adapter first on llama-server'
has_figures overhead_low_pct arithmetic_pct bytes_pct
same "$(cells rows.csv tokens)" '96 96'
expect 0 load --url "$url" --adapters 2 --concurrency 2 --requests 4 "${short[@]}"
has out 'with adapters first, second on'
same "$(cells rows.csv tokens)" '48 48'
unset LORAPROF_API_KEY

start_llama --lora-scaled "$MODELS/first.gguf:1e-20"
expect 0 load --url "$url" --requests 1 "${short[@]}"
has out 'The adapter shows no effect'

start_ollama OLLAMA_NUM_PARALLEL=1
expect 0 load --url "$url" --served-adapters second --requests 2 "${short[@]}"
has out 'base:latest with adapter second:latest on Ollama'
has_figures arithmetic_pct bytes_pct
