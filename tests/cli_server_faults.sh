#!/usr/bin/env bash
# `load --url` against servers that fail, stall or echo secrets.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"
# shellcheck source=support/mock.sh
source "$SOURCE_DIR/tests/support/mock.sh"
unset LORAPROF_API_KEY
short=(--prompt-tokens 20 --output-tokens 12 --fixed-lengths --force --csv rows.csv)

serve() {
    [[ -z ${mock-} ]] || stop_mock
    start_mock --token-ms 0.2 "$@"
}

# fails TEXT MOCK_OPTIONS
fails() {
    serve "${@:2}"
    expect 1 load --url "$url" --timeout "${timeout:-5m}" "${short[@]}"
    has err "$1"
    same "$(cells rows.csv tokens)" '0 0'
}

fails 'does not know /v1/completions (HTTP 404' --fault 404
fails 'lower --concurrency or --rate' --fault 429
fails '(HTTP 500' --fault 500
fails 'is not a stream of JSON' --fault not-json
fails 'is not JSON' --fault not-json --fault-path /v1/models
fails 'far too long' --fault huge --fault-path /v1/models
fails 'far too long' --fault endless-line
fails 'may never end' --fault endless-tokens
fails 'the connection was cut' --fault cut
fails 'ended before its last chunk' --fault unfinished
fails 'failed in mid-reply' --fault stream-error
timeout=200ms fails 'raise --timeout' --fault stall
timeout=200ms fails 'raise --timeout' --fault stall --fault-path /v1/models
timeout=200ms fails 'raise --timeout' --fault endless-comments --token-ms 5
stop_mock
mock=
expect 1 load --url "$url"
has err "cannot reach $url"

# Failed requests are counted, give no tokens, and keep a budget from passing.
serve --fault cut --fault-from 6 --fault-every 7 --fault-until 20
expect 3 load --url "$url" --requests 10 --budget 'median<1000s' "${short[@]}"
has out 'leave out 3 failed requests. The first: the connection was cut'
read -r adapted base <<<"$(cells rows.csv requests)"
same "$(cells rows.csv tokens)" "$((12 * adapted)) $((12 * base))"
serve --fault stream-error --fault-until 2
expect 0 load --url "$url" --requests 1 "${short[@]}"
has out 'The adapter is applied'
serve --fault 500 --fault-from 12
expect 1 load --url "$url" --requests 50 "${short[@]}"
has out 'tok/s'
[[ $(cells rows.csv tokens) =~ ^[1-9][0-9]*\ [1-9] ]] || fail 'what was measured is lost'

# Neither a redirect nor a proxy leads anywhere else.
start_mock --request-log elsewhere.log
elsewhere=$url mock=
fails 'follows no redirect' --fault redirect --redirect-to "$elsewhere/v1/completions"
serve
http_proxy=$elsewhere all_proxy=$elsewhere no_proxy='' expect 0 load --url "$url" --requests 1 "${short[@]}"
[[ ! -s elsewhere.log ]] || fail 'another server was contacted'

is_clean() {
    ! LC_ALL=C grep -qE -e sesame -e hunter2 -e bWU6aHVudGVyMg -e $'\e' out err rows.csv || fail 'a secret or an escape got out'
}
expect 2 load http://me:hunter2@host
is_clean
expect 2 http://me:hunter2@host
is_clean
serve --key sesame --echo
expect 1 load --url "$url" "${short[@]}"
has err 'set LORAPROF_API_KEY'
LORAPROF_API_KEY=sesame-not expect 1 load --url "$url" --markdown "${short[@]}"
is_clean
expect 1 load --url "http://me:hunter2@${url#http://}" --markdown "${short[@]}"
is_clean
has out "--url $url"
serve --key sesame --echo --fault 500 --fault-from 6 --fault-until 6 --dialect vllm \
    --model $'=1+1\e[2J' --adapter '<b>*a*'
LORAPROF_API_KEY=sesame expect 0 load --url "$url" --requests 4 --markdown "${short[@]}"
is_clean
[[ $(<rows.csv) != *,=1* && $(<out) != *' <b>'* ]] || fail "the server's text is not text"
