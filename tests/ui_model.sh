#!/usr/bin/env bash
# The Model view and its load, on a tiny model, in a real terminal and on the real engine.
# shellcheck source=support/tmux.sh
source "$SOURCE_DIR/tests/support/tmux.sh"

mkdir tiny-model
cat >tiny-model/config.json <<'END'
{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
 "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 200}
END

has_export() { grep -qs "$1" ./*.csv; }
has_load_thread() { grep -qsx load "/proc/$(<pid)"/task/*/comm; }
lacks_load_thread() { ! has_load_thread; }

choose_tiny_model() {
    launch '' '--time 20ms --cache warm --no-remeasure'
    await 'q Quit'
    press 5
    await 'Choose a model'
    press p tiny Tab
    await 'tiny-model/'
    press Enter
    await 'Time for one step'
}

shows_a_latency() { shows SERVING && shows 'KV pool' && lacks 'no request has had two tokens yet'; }

# So many requests that it cannot end by itself.
start_endless_load() {
    press L
    await 'LOAD DONE'
    press Tab Tab Tab Tab = 1000000 Enter
    await SERVING
}

a_model_and_its_load_are_measured_and_exported() {
    choose_tiny_model
    await 'The adapter adds'
    press e Enter
    eventually has_export down_proj
    press L
    await 'LOAD DONE'
    await 'adapters add'
    press e Enter
    eventually has_export itl_p50_ms
    press q
    await_status 0
}

a_load_ends_when_it_is_left() {
    choose_tiny_model
    start_endless_load
    has_load_thread || fail 'there is no load'
    eventually shows_a_latency
    press Escape
    await 'its figures are kept'
    eventually lacks_load_thread
    await DONE
    press L
    await 'These figures are partial'
    press r
    await SERVING
    eventually shows_a_latency
    press 1
    eventually lacks_load_thread
    press 5 L
    await 'These figures are partial'
    press e Enter
    await 'Saved the load'
    press q
    await_status 0
}

a_load_too_large_is_refused_in_place() {
    mkdir -p small/proc
    printf 'MemTotal: 1000000 kB\nMemAvailable: 500000 kB\n' >small/proc/meminfo
    launch '' '--sysroot small'
    await 'q Quit'
    press 5 p Llama-3-8B Enter L
    await FAILED
    await GiB
    press Escape
    await 'Time for one step'
    press q
    await_status 0
}

an_adapter_that_does_nothing_is_warned_of() {
    cp -r "$SOURCE_DIR/tests/data/models/written/dora" idle
    chmod -R u+w idle
    sed -i 's/"lora_alpha": [0-9.]*/"lora_alpha": 0/' idle/adapter_config.json
    launch '' '--time 20ms'
    await 'q Quit'
    press 5 a idle Enter
    await 'the scale is 0'
    press q
    await_status 0
}

a_signal_ends_a_load() {
    choose_tiny_model
    start_endless_load
    kill -TERM "$(<pid)"
    await_status 143
}

a_model_and_its_load_are_measured_and_exported
a_load_ends_when_it_is_left
a_load_too_large_is_refused_in_place
an_adapter_that_does_nothing_is_warned_of
a_signal_ends_a_load
