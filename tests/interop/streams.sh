#!/usr/bin/env bash
# Each real server streams the tiny model's tokens, and each adapter changes the text.
# shellcheck source=interop/servers.sh
source "$SOURCE_DIR/tests/interop/servers.sh"

# generate PATH FIELD BODY: prints the text of a stream, which must have six chunks with a word.
generate() {
    curl --silent --show-error --fail-with-body --max-time 120 --noproxy '*' \
        --header 'Authorization: Bearer sesame' --data "$3" "$url$1" >out 2>err ||
        fail "the request failed: $3"
    grep -oP "\"$2\":\"\K [a-z]+" out >words || fail "no text came: $3"
    same "$(wc -l <words)" 6
    paste -sd '' words
}

# llama_text ID SCALE
llama_text() {
    generate /v1/completions text '{"prompt": "the water", "max_tokens": 6, "temperature": 0,
        "stream": true, "lora": [{"id": '"$1"', "scale": '"$2"'}]}'
}

# ollama_text MODEL
ollama_text() {
    generate /api/generate response '{"model": "'"$1"'", "prompt": "the water", "raw": true,
        "options": {"num_predict": 6, "temperature": 0}}'
}

# The file texts holds the base's text, each adapter's, and the base's again.
only_adapters_differ() {
    same "$(sort -u texts | wc -l)" 3
    same "$(tail -n 1 texts)" "$(head -n 1 texts)"
}

start_llama --lora "$MODELS/first.gguf" --lora "$MODELS/second.gguf" --api-key sesame
{ llama_text 0 0 && llama_text 0 1 && llama_text 1 1 && llama_text 1 0; } >texts
only_adapters_differ

start_ollama OLLAMA_NUM_PARALLEL=1
for model in base first second base; do ollama_text $model; done >texts
only_adapters_differ
