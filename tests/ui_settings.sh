#!/usr/bin/env bash
# Themes, settings and the Machine view in a real terminal.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"
settings=$XDG_CONFIG_HOME/loraprof/settings.ini

has_background() { [[ $(term capture-pane -p -e) == *"48;5;$1m"* ]]; }

# A sanitizer slows the ceilings' trials but not OpenBLAS, which would beat them and void the roofline.
launch TERM=xterm-256color '--theme dark --rank 4 --impl fused,fused'
eventually has_background 234
press t t t
await 'of 7: light'
eventually has_background 231
[[ ! -e $settings ]] || fail 'the settings were saved unasked'
press C-s
await 'Save as settings'
press Down Enter
await 'Saved the settings'
press 6
await 'f32 peak'
await 'Latency fused p50'
press e Enter
await 'Saved the sensors'
grep -q '^seconds,temp_c' loraprof-001.csv
press q
await_status 0

launch TERM=xterm-256color ''
await 'From the saved settings: --rank 4'
eventually has_background 231
press q
await_status 0

"$LORAPROF" run --dim 64 --time 10ms --csv - 2>/dev/null >run.csv
grep -q ',64,64,16,1,' run.csv || fail 'the settings changed a command'

echo 'threads = 255' >>"$settings"
launch '' '2>err'
await_status 2
grep -q -- '--threads 255.*; --no-settings leaves them out' err || fail "$(<err)"
