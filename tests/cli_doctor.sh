#!/usr/bin/env bash
# `loraprof doctor` on a described laptop.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

while IFS=$'\t' read -r file content; do
    mkdir -p "laptop/${file%/*}"
    echo "$content" >"laptop/$file"
done <"$SOURCE_DIR/tests/data/machines/intel_laptop.tsv"
cp -r laptop untouched

LORAPROF_NVML=absent.so expect 0 doctor --sysroot laptop
for text in "instruction sets  scalar" "OpenBLAS" "powersave, under intel_pstate; up to 4700 MHz" \
    "67.0 C coretemp Package id 0" "14.2 W battery" "unknown no NVML" "f32 arithmetic" "Speedup" \
    "runs on its battery" "echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate/no_turbo"; do
    has out "$text"
done
same "$(grep -c 'no NVML' out)" 1
diff -r laptop untouched || fail "it changed the machine"

expect 2 doctor --sysroot absent
has err "is not a folder"
expect 2 doctor --sysroot laptop --sensor k10temp
has err "coretemp"
