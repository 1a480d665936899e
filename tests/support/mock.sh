# shellcheck shell=bash
# Runs the mock inference server; `$MOCK_SERVER --help` lists its options. Source this after
# command.sh or tmux.sh. A mock ends with the shell that started it, so start none in a subshell.

# start_mock [OPTIONS]: sets $url, $port and $mock, its process. Earlier mocks keep running.
start_mock() {
    local pipe=${scratch:?}/mock-port
    [[ -p $pipe ]] || mkfifo "$pipe"
    "$MOCK_SERVER" "$@" >"$pipe" &
    mock=$!
    read -r port <"$pipe" || { echo "The mock did not start: $*" >&2 && exit 1; }
    # shellcheck disable=SC2034 # the caller uses it
    url=http://127.0.0.1:$port
}

# Stops the last mock. Its port is then free for `start_mock --port "$port"`.
stop_mock() {
    kill "$mock"
    wait "$mock" 2>/dev/null || :
}
