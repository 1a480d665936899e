#!/usr/bin/env bash
# The Fusion and Tune views, in a real terminal and on the real engine.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

what_fusion_measures_it_then_predicts() {
    launch "XDG_STATE_HOME=$scratch/state" '--workload relu-add --batch 1,2 --time 20ms'
    await 'q Quit'
    press 3
    await Decisions
    await 'DONE  2/2'
    press e Enter
    eventually grep -qs '^relu-add,64,64,,2,' loraprof-001.csv
    press p
    await 'Predictions only'
    press x
    await "forget this machine's 2 measurements"
    press q
    await_status 0
}

# No change can gain as much as this minimum.
a_tuning_is_stopped_and_goes_on_to_its_end() {
    launch "XDG_STATE_HOME=$scratch/state" '--time 20ms --no-remeasure'
    await 'q Quit'
    press 4 BTab BTab BTab BTab BTab # from the batch, round the start, to the minimum gain
    press '=' 1e6% Enter s s
    await 'Press s to'
    press s
    await 'The defaults stay'
    press w
    await 'none to check'
    press q
    await_status 0
}

what_fusion_measures_it_then_predicts
a_tuning_is_stopped_and_goes_on_to_its_end
