#!/usr/bin/env bash
# The live screen's keys and exports, in a real terminal.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

refused() {
    launch "$1" "$2"
    await "$3"
    await_status 2
}

bad_starts_are_refused() {
    local status=0
    "$LORAPROF" </dev/null 2>message || status=$?
    [[ $status == 2 && $(<message) == *'loraprof run'* ]] || fail "$status: $(<message)"
    refused '' '--csv -' 'give a file'
    refused '' '--json /dev/stdout' 'give a file'
    refused '' '--csv twice --json ./twice' 'its own file'
    refused '' '--theme ligth' "did you mean 'light'"
    refused '' '--dim 1048576' 'needs'
    refused TERM=dumb '' 'cannot place the cursor'
}

keys_change_the_case() {
    launch '' '--time 100ms --csv log.csv'
    await DONE
    await 'rank 16, batch 1'
    press +
    eventually grep -q ',64,64,32,1,' log.csv
    press Right = 0 Enter
    await 'Set the batch'
    await 'not 0'
    press BSpace 3 Enter
    eventually grep -q ',64,64,32,3,' log.csv
    press Down '?'
    await 'Show this help'
    press Escape
    await 'Convergence: merged'
    press w
    await 'Latency over time'
    await '◆ '
    press Space
    await PAUSED
    press Space
    await SAMPLING
}

exports_get_fresh_names() {
    press e Enter
    await 'Saved the summary as loraprof-001.csv'
    grep -q ',fused,.*,running,' loraprof-001.csv || fail "$(<loraprof-001.csv)"
    press e Enter
    await loraprof-002.csv
    press e Tab Enter
    await loraprof-001.json
    press q
    await_status 0
    [[ $(grep -c ',fused,' log.csv) == 4 && $(tail -n 1 log.csv) == *,interrupted,* ]] ||
        fail "$(<log.csv)"
}

a_failed_export_keeps_the_data() {
    mkdir gone
    launch '-C gone' '--time 100ms'
    await DONE
    rmdir gone
    press e Enter
    await 'No such file'
    press Escape
    eventually lacks 'No such file'
    shows '◆ ' || fail 'the results are gone'
    press q
    await_status 0
}

a_failed_log_is_reported_and_survived() {
    mkfifo pipe
    timeout "$patience" head -c 1 pipe >/dev/null &
    launch '' '--time 100ms --force --csv pipe'
    wait
    await DONE
    press r
    await 'Broken pipe'
    press q
    await_status 1
}

a_case_too_large_is_survived() {
    launch '' '--time 100ms'
    await DONE
    press Left = 1048576 Enter Left = 1048576 Enter
    await FAILED
    await TiB
    press '=' 64 Enter Right = 64 Enter
    await DONE
    press q
    await_status 0
}

threads_are_raised_on_screen() {
    (($(nproc) > 1)) || { skip_part 'it needs two CPUs' && return; }
    launch '' '--time 100ms --dtype q8_0 --csv threads.csv'
    await DONE
    press Tab Tab Tab Tab +
    eventually grep -q ',fused,.*,q8_0,2,warm,[1-9]' threads.csv
    press q
    await_status 0
}

bad_starts_are_refused
threads_are_raised_on_screen
keys_change_the_case
exports_get_fresh_names
a_failed_export_keeps_the_data
a_failed_log_is_reported_and_survived
a_case_too_large_is_survived
