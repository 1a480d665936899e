#!/usr/bin/env bash
# The Check view in a real terminal: its thread, and the cases that wait for it.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"
ln -s "$SOURCE_DIR/tests/data/whole/merges" merges

# write_header FILE JSON: the start of a safetensors file.
write_header() { printf '\0\2\0\0\0\0\0\0%-512s' "$2" >"$1"; }

# One layer of 128 GiB, in a file that is all a hole, so that a check cannot end by itself.
side=262144
layer=model.layers.0.self_attn.q_proj
tensor() { printf '"%s":{"dtype":"BF16","shape":[%d,%d],"data_offsets":[%d,%d]}' "$@"; }
write_header vast.safetensors "{$(tensor $layer.weight $side $side 0 $((2 * side * side)))}"
truncate -s +$((2 * side * side)) vast.safetensors || exit 77
write_header wide.safetensors "{$(tensor $layer.lora_A.weight 1 $side 0 $((2 * side))),
    $(tensor $layer.lora_B.weight $side 1 $((2 * side)) $((4 * side)))}"
head -c $((4 * side)) /dev/zero | tr '\0' '<' >>wide.safetensors

has_check_thread() { grep -qsx check "/proc/$(<pid)"/task/*/comm; }
lacks_check_thread() { ! has_check_thread; }
has_case() { pgrep -P "$(<pid)" >/dev/null; }
lacks_case() { ! has_case; }

# `launch` gives --dim 64, which --model would contradict.
open_check_from_model() {
    launch '' '--adapter merges/adapter --cache warm --watch'
    await 'q Quit'
    eventually has_case
    press 5
    await 'C Check'
    press C
    await 'The adapter is trained'
}

# set_path KEY PATH
set_path() {
    press "$1"
    await 'Enter sets'
    press C-u "$2" Enter
    eventually lacks 'Enter sets'
}

start_endless_check() {
    set_path a wide.safetensors
    set_path p vast.safetensors
    await CHECKING
    eventually has_check_thread
}

a_merge_is_checked_and_exported() {
    open_check_from_model
    eventually lacks_case
    set_path p merges/base
    press m merges/tw Tab
    await twice.gguf
    press Enter
    await 'Too strong'
    press e Enter
    eventually grep -qs too_strong loraprof-001.csv
    press q
    await_status 0
}

a_check_stops_when_it_is_left_and_when_the_screen_quits() {
    open_check_from_model
    start_endless_check
    eventually lacks_case
    press r '?'
    await 'Help: Check'
    press Escape
    eventually lacks 'Help: Check'
    press 1
    await 'The check is stopped'
    eventually lacks_check_thread
    eventually has_case
    press 5
    await 'C Check'
    press C
    await CHECKING
    eventually has_check_thread
    press q
    await_status 0
}

merged_opens_the_check() {
    launch '' '--adapter merges/adapter --merged merges/merged'
    await 'NOT CHECKED'
    set_path p merges/base
    await 'Merged: '
    press Escape
    await 'Time for one step'
    press C
    await 'Merged: '
    set_path m ''
    start_endless_check
    kill -TERM "$(<pid)"
    await_status 143
}

a_merge_is_checked_and_exported
a_check_stops_when_it_is_left_and_when_the_screen_quits
merged_opens_the_check
