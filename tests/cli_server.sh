#!/usr/bin/env bash
# `load --url` against each kind of server: what it asks, what it counts, and what it says.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
# shellcheck source=support/mock.sh
source "$SOURCE_DIR/tests/support/mock.sh"
unset LORAPROF_API_KEY
short=(--prompt-tokens 20 --output-tokens 12 --fixed-lengths --force --csv rows.csv)

# serve [MOCK_OPTIONS]: requests.log gets a line for each request.
serve() {
    [[ -z ${mock-} ]] || stop_mock
    rm -f requests.log
    start_mock --token-ms 0.2 --load-ms 1 --request-log requests.log "$@"
}

# Tokens are counted, not chunks, and every timed prompt is new.
for kind in 'llama llama-server' 'vllm vLLM' 'sglang SGLang' 'ollama Ollama'; do
    serve --dialect "${kind% *}" --chunk-tokens 5 --empty-chunks
    expect 0 load --url "$url/v1" --requests 8 "${short[@]}"
    has out "on ${kind#* } 1.2.3 at $url"
    has out 'The adapter is applied'
    [[ $(<out) != *'class at'* || $(<out) == *'Energy is'* ]] || fail 'a table has nothing to say'
    same "$(cells rows.csv adapters)/$(cells rows.csv tokens)" '1 0/96 96'
    same "$(cells rows.csv failed_requests)/$(cells rows.csv dtype)" '0 0/ '
    same "$(cells rows.csv runtime)" "${kind#* } 1.2.3 ${kind#* } 1.2.3"
    same "$(grep -E '(max_tokens|num_predict)":12' requests.log | grep -o '"prompt":"[a-z ]*"' | sort -u | wc -l)" 16
    same "$(grep '^POST' requests.log | cut -d' ' -f2 | grep -cvE '^/(v1/completions|api/generate|api/show)$')" 0
done
head -n 1 rows.csv >server.header

# On llama-server, every request must say which adapter it wants, and must not use the cache.
serve --adapters 3
expect 0 load --url "$url" --served-adapters lora2,1 --adapters 1,2 --concurrency 2 --requests 4 "${short[@]}"
has out 'base with adapters lora2, lora1 on'
same "$(grep '^POST' requests.log | grep -o '"cache_prompt":false.*"lora":[^]]*' | sed 's/.*"id"://' | sort -u | paste -sd' ')" \
    '0,"scale":0.0} 1,"scale":1.0} 2,"scale":1.0}'
same "$(grep '^POST' requests.log | grep -vc '"lora":\[{')" 0
expect 1 load --url "$url" --adapters 4
has err '--adapters asks for 4, and llama-server 1.2.3 has 3'
expect 1 load --url "$url" --served-adapters other
has err 'some of these: lora0, lora1, lora2'
expect 1 load --url "$url" --prompt-tokens 5000
has err 'lower --prompt-tokens'

# Without --requests it ends by itself. Lists, rates and the convoy test work, and so does compare.
serve --token-ms 5
expect 0 load --url "$url" --time 1ms --concurrency 1,2 "${short[@]}"
same "$(cells rows.csv concurrency)" '1 1 2 2'
[[ $(cells rows.csv prompt_overhead_pct) =~ ^-?[0-9] ]] || fail 'the prompts have no overhead'
expect 0 compare rows.csv rows.csv
expect 0 load --url "$url" --rate 500 --requests 16 "${short[@]}"
same "$(cells rows.csv requests)" '16 16'
"$LORAPROF" load --url "$url" --convoy --requests 4 --prompt-tokens 4 --output-tokens 4 >out 2>err || :
has out 'Convoy test: '
[[ $(<out) != *fragmentation* ]] || fail "a server's KV cache was judged"

serve --token-ms 5 --token-overhead 1000
expect 1 load --url "$url" --requests 8 --budget 'median<1ms' --output-tokens 4
expect 3 load --url "$url" --requests 1 --budget 'memory<1GiB' --output-tokens 3
has err 'a server does not report its memory'

# An adapter that changes nothing is reported, even where only rows are printed.
serve --same-text
expect 0 load --url "$url" --requests 1 --csv -
has err 'The adapter shows no effect: lora0'
has out same_text
serve --adapters 0
expect 1 load --url "$url"
has err 'start it with --lora'
expect 0 load --url "$url" --served-adapters none --requests 2 --concurrency 2
has out 'With no adapter on either side'

# A model that is not the adapter's base is said to be so.
serve --dialect ollama --adapters 2
expect 0 load --url "$url" --served-model lora0 --served-adapters lora1 --requests 2 --concurrency 2
has out 'not one model with and without an adapter'

# An Ollama without its own API is served through OpenAI's.
for path in /api/tags /api/generate; do
    serve --dialect ollama --fault 404 --fault-path "$path"
    expect 0 load --url "$url" --served-model base --served-adapters lora0 --requests 2 "${short[@]}"
    same "$(cells rows.csv tokens)/$(cells rows.csv failed_requests)" '24 24/0 0'
done

# Any other server needs the names. Replies may end early, and may lack counts.
serve --dialect generic --eos-after 5
expect 1 load --url "$url"
has err 'name them with --served-model and --served-adapters (it lists: base, lora0)'
expect 0 load --url "$url" --served-model base --served-adapters lora0 --requests 2 "${short[@]}"
has out '4 of the replies ended early'
serve --dialect generic --no-usage --chunk-tokens 3
expect 0 load --url "$url" --served-model base --served-adapters lora0 --requests 2 "${short[@]}"
same "$(cells rows.csv tokens)" '24 24'
has out 'the rates are estimates'

# What the adapter must cost: q_proj at rank 4 has 2 x 512 parameters, and the model 76,032.
echo '{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
    "num_attention_heads": 4, "vocab_size": 100}' >config.json
serve --dialect vllm
mkdir no-gpu
expect 0 load --url "$url" --model config.json --targets q_proj --rank 4 --requests 1 --sysroot no-gpu "${short[@]}"
has out "adds 1.3% to a token's arithmetic, and 2.7% to the bytes that it reads if the weights have 16 bits"
has out "to loraprof's own decoder"
expect 0 load --model config.json --requests 1 "${short[@]}"
same "$(head -n 1 rows.csv)" "$(<server.header)"

expect 2 load --url "$url" --page-size 8
has err 'cannot change a server'
expect 2 load --served-model base
has err 'add --url'
