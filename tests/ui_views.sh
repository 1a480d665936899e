#!/usr/bin/env bash
# Sweeps, options and the mouse, in a real terminal and on the real engine.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

has_rows() { [[ $(grep -c "$2" "$1") == "$3" ]]; }
mouse_is() { [[ $(pane '#{mouse_any_flag}') == "$1" ]]; }

# mouse BUTTON COLUMN ROW, in whichever protocol the program asked for. Both count from 1.
mouse() {
    if [[ $(pane '#{mouse_sgr_flag}') == 1 ]]; then
        term send-keys -l "$(printf '\e[<%d;%d;%dM\e[<%d;%d;%dm' "$@" "$@")"
    else
        # shellcheck disable=SC2046 # each byte is a word
        term send-keys -H 1b 5b 4d $(printf '%x ' $((32 + $1)) $((32 + $2)) $((32 + $3))) \
            1b 5b 4d 23 $(printf '%x ' $((32 + $2)) $((32 + $3)))
    fi
}

# set_option NAME VALUE
set_option() {
    press o
    await 'Options of'
    while lacks "▸ $1 "; do
        local before
        before=$(screen_text | grep -o '▸ --[a-z-]*')
        press Down
        eventually lacks "$before "
    done
    press Enter "$2" Enter
}

a_typed_list_is_swept_logged_and_exported() {
    launch '' '--time 10ms --csv log.csv'
    await DONE
    press '=' 1..8 Enter
    await 'DONE  4/4'
    has_rows log.csv ,fused, 5 || fail "$(<log.csv)"
    press e Enter
    await 'Saved the summary'
    diff <(sed 2,7d log.csv | sort) <(sort loraprof-001.csv) || fail 'the export is not what the log has'
    [[ $(grep ,fused, loraprof-001.csv | cut -d, -f8 | paste -sd' ') == '1 2 4 8' ]] ||
        fail 'the export is not in the order of run'
    has_rows log.csv ',\(fuse\|separate\|merge\|undecided\),[0-9].*,1000\b' 30 || fail "$(<log.csv)"
    local place
    place=$(screen_text | awk '/ rank +overhead / { print index($0, "rank"), NR; exit }')
    mouse 0 "${place% *}" "${place#* }"
    await '▴rank'
    mouse 0 "${place% *}" "${place#* }"
    await '▾rank'
    press Home Down Enter
    await 'rank 4, batch 1, f32'
    press q
    await_status 0
}

an_interrupted_sweep_measures_each_case_once() {
    launch '' '--time 50ms --rank 1..8 --batch 1..4 --csv once.csv'
    eventually grep -qs ',64,64,1,2,' once.csv
    press Space 1
    await Convergence
    await DONE
    press 2
    await 'DONE  12/12'
    has_rows once.csv ,fused, 13 || fail "$(<once.csv)"
    press q
    await_status 0
}

# click_on TEXT: where the screen first shows it.
click_on() {
    local row=0 line
    while IFS= read -r line; do
        row=$((row + 1))
        if [[ $line == *"$1"* ]]; then
            line=${line%%"$1"*}
            mouse 0 $((${#line} + 1)) "$row"
            return
        fi
    done < <(screen_text)
    fail "there is no $1"
}

a_click_on_a_heading_sorts() {
    launch '' '--time 10ms --no-remeasure'
    await 'q Quit'
    press 5
    await 'Choose a model'
    click_on 'linear weights'
    await '▴linear weights'
    click_on 'linear weights'
    await '▾linear weights'
    press q
    await_status 0
}

the_mouse_works_and_can_be_left_alone() {
    launch '' '--time 10ms'
    await DONE
    mouse_is 1 || fail 'the mouse is off'
    # A warning about this machine's OpenBLAS may have pushed the table down.
    local row
    row=$(screen_text | awk '/^│ +dense / { print NR; exit }')
    mouse 0 6 "$row"
    await 'Convergence: dense'
    mouse 65 6 "$row"
    await 'Convergence: base'
    press c
    eventually mouse_is 0
    press Escape
    eventually mouse_is 1
    mouse 0 12 1
    await Findings
    press q
    await_status 0
    launch '' '--time 10ms --no-mouse'
    await DONE
    mouse_is 0 || fail 'the mouse is on'
    press q
    await_status 0
}

options_reach_the_logs_and_the_engine() {
    echo precious >taken.csv
    launch '' '--time 10ms --rank 1,2'
    await 'DONE  2/2'
    set_option --csv taken.csv
    await 'taken.csv exists'
    press C-u late.csv Enter
    eventually test -e late.csv
    press Escape
    eventually lacks 'Options of'
    set_option --sysroot nowhere
    await 'nowhere'
    press C-u / Enter
    eventually lacks 'Set --sysroot'
    press Escape
    eventually lacks 'Options of'
    if (($(nproc) > 1)); then
        set_option --workers 2
        eventually has_rows late.csv ',fused,.*shared_cache' 2
    fi
    press q
    await_status 0
    [[ $(<taken.csv) == precious ]] || fail 'a file was overwritten'
}

a_sweep_starts_on_two_workers() {
    (($(nproc) > 1)) || { skip_part 'it needs two CPUs' && return; }
    launch '' '--rank 1,2 --impl fused --time 10ms --workers 2 --csv pair.csv'
    eventually has_rows pair.csv ',fused,.*shared_cache' 2
    press q
    await_status 0
}

a_typed_list_is_swept_logged_and_exported
an_interrupted_sweep_measures_each_case_once
a_click_on_a_heading_sorts
the_mouse_works_and_can_be_left_alone
options_reach_the_logs_and_the_engine
a_sweep_starts_on_two_workers
