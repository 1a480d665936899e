#!/usr/bin/env bash
# The screen on a server: a watch waits for it, outlives its restart, and keeps the password.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"
# shellcheck source=support/mock.sh
source "$SOURCE_DIR/tests/support/mock.sh"

start_mock
stop_mock
launch '' "--url http://me:hunter2@127.0.0.1:$port --watch --output-tokens 8"
await 'Waiting for the server: cannot reach'
start_mock --port "$port" --server-version first
await 'to a token'
await Convergence
stop_mock
await 'Waiting for the server'
start_mock --port "$port" --server-version second
await 'Before and after each restart'
await 'on llama-server second:'
shows restarted || fail 'the restart is not marked'
await change

press c
await "--url $url"
lacks hunter2 || fail 'the command has the password'
press Escape
eventually lacks 'loraprof load'
press C-s
await 'ettings'
lacks hunter2 || fail 'the settings have the password'
press Escape
eventually lacks 'Esc closes'
kill "$(<pid)"
await_status 143
