#!/usr/bin/env bash
# An adapter that PEFT trained, merged both ways by llama.cpp's tools: check agrees with transformers.
# shellcheck source=support/answers.sh
source "$SOURCE_DIR/tests/support/answers.sh"

holds_merges "$MODELS/trained" "$MODELS/trained/token_ids.txt"

# llama-gguf-split's own parts.
llama-gguf-split --split-max-tensors 8 "$MODELS/trained/merged-first.gguf" part >split.log 2>&1
expect 0 check --model "$MODELS/trained/base" --adapter "$MODELS/trained/adapter" \
    --merged part-00001-of-*.gguf --tokens 0
has out "Merged:"
