# shellcheck shell=bash
# Starts and stops real servers on loopback. `./dev interop` puts them on PATH, and the tiny model
# with its two adapters in $MODELS. Each start sets $url.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
server=
url=
trap 'status=$?; stop_server; [[ -z $background ]] || kill -KILL "$background"; clean_up $status' EXIT

stop_server() {
    [[ -n $server ]] || return 0
    kill "$server" 2>/dev/null || :
    wait "$server" || :
    server=
}

# start_server PATTERN COMMAND...: ready when its log has a line that matches, with its address.
start_server() {
    local log=$scratch/server.log deadline=$((SECONDS + 120))
    stop_server
    : >"$log"
    setpriv --pdeathsig TERM "${@:2}" >"$log" 2>&1 &
    server=$!
    until url=http://$(grep -m1 -oP "$1\K127\.0\.0\.1:\d+" "$log"); do
        if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
            fail "the server did not start: $(tail -n 20 "$log")"
        fi
        sleep 0.05
    done
}

# start_llama [FLAGS]: such as --lora "$MODELS/first.gguf". A later flag replaces one of these, so
# `start_llama --port "${url##*:}"` is a restart.
start_llama() {
    start_server 'is listening on http://' llama-server --host 127.0.0.1 --port 0 --offline \
        --model "$MODELS/model.gguf" --threads 1 --device none "$@"
}

# start_ollama [NAME=VALUE...]: it has the model `base`, and `first` and `second` with an adapter.
start_ollama() {
    local name settings=(HOME="$scratch/ollama" OLLAMA_MODELS="$scratch/ollama/models")
    mkdir -p "$scratch/ollama"
    start_server 'Listening on ' env "${settings[@]}" OLLAMA_HOST=127.0.0.1:0 OLLAMA_NO_CLOUD=1 \
        "$@" ollama serve
    for name in base first second; do
        if [[ $name == base ]]; then
            printf 'FROM %s\nPARAMETER num_thread 1\n' "$MODELS/model.gguf"
        else
            printf 'FROM base\nADAPTER %s\n' "$MODELS/$name.gguf"
        fi >"$scratch/Modelfile"
        env "${settings[@]}" OLLAMA_HOST="$url" ollama create "$name" -f "$scratch/Modelfile" \
            >out 2>err || fail "Ollama did not make $name"
    done
}
