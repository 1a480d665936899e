#!/usr/bin/env bash
# A watched case on a machine that heats and cools.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

chip=root/sys/class/hwmon/hwmon0
mkdir -p $chip
echo k10temp >$chip/name

heat() { echo "${1}000" >next && mv next $chip/temp1_input; }
has_snapshots() { (($(grep -c ',tuned,.*,running,' log.csv) >= $1)); }

heat 90
launch '' '--workload forward --watch --sysroot root --csv log.csv --log-every 100ms'
await 'COOLING  from 90 C to 70'
press 6
await Roofline
await 'COOLING  from 90 C to 70'
press 1
await '▓ cooling'
heat 55
await 'SAMPLING'
eventually has_snapshots 3
await '● 55°C'
press q
await_status 0
[[ $(tail -n 1 log.csv) == *,interrupted,* ]] || fail "$(<log.csv)"
