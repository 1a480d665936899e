#!/usr/bin/env bash
# `loraprof load` on a tiny model, as a user runs it.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

cat >config.json <<'END'
{"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
 "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 200}
END
mkdir bare small
tiny=(load --model config.json --prompt-tokens 6 --output-tokens 5 --sysroot bare)

expect 0 "${tiny[@]}" --concurrency 1,4 --adapters 1,3 --requests 6 --csv sweep.csv --json sweep.json
has sweep.csv concurrency,adapters,requests,tokens,tokens_per_s,ttft_p50_ms,ttft_p99_ms,itl_p50_ms
has sweep.csv itl_stddev_ms,itl_p99_ms,itl_p999_ms,kv_allocated_bytes,kv_used_bytes,kv_frag
same "$(cells sweep.csv concurrency)" "1 1 1 4 4 4"
same "$(cells sweep.csv adapters)" "1 3 0 1 3 0"
same "$(cells sweep.csv tokens)" "30 30 30 30 30 30"
same "$(cells sweep.csv dtype | cut -c-4)" q8_0
for unknown in ttft_p99_ms itl_p99_ms itl_p999_ms joules_per_token; do
    same "$(cells sweep.csv $unknown)" "     "
done
same "$(rows_in sweep.json)" 6
has out "not your runtime"
has out "on loraprof's own decoder"
has out "tok/s"
has out "A p99 needs 100 samples"

# A token takes 2 blocks x 2 heads x 16 floats, for keys and for values: 512 bytes.
expect 0 "${tiny[@]}" --concurrency 2 --fixed-lengths --page-size 1,8 --dtype bf16 --csv -
same "$(cells out kv_allocated_bytes)" "10240 10240 16384 16384"
same "$(cells out kv_used_bytes)" "10240 10240 10240 10240"
same "$(cells out kv_fragmentation_pct)" "0 0 37.5 37.5"
has err "not your runtime"

expect 0 "${tiny[@]}" --kv-tokens 16 --quality --dtype q4_0 --targets q_proj,lm_head
has out "rank 16 on 3 modules"
has out "15 requests waited for the KV pool"
has out "only indicative"

expect 3 "${tiny[@]}" --rate 500 --requests 5 --skewed --budget 'median<600s,p99<600s' --csv -
same "$(cells out rate)" "500 500"
same "$(cells out budget)" "not measurable "
has err "cannot pass its budget p99"
expect 1 "${tiny[@]}" --requests 5 --budget 'p99<1ns'
expect 0 "${tiny[@]}" --concurrency 1 --budget 'p99<600s' --csv -
same "$(cells out itl_samples)" "100 100"
expect 3 "${tiny[@]}" --output-tokens 1 --budget 'median<600s'
has err "raise --output-tokens"
expect 3 "${tiny[@]}" --budget 'watts<1'
has err "cannot pass its budget watts"
expect 0 "${tiny[@]}" --concurrency 1 --output-tokens 3 --budget 'overhead<1e9%' --csv -
same "$(cells out requests)" "8 8"
expect 3 "${tiny[@]}" --requests 2 --output-tokens 3 --budget 'overhead<1e9%'
expect 1 "${tiny[@]}" --budget 'memory<1KiB'
has out failed

expect 1 "${tiny[@]}" --convoy --requests 10 --page-size 1024 --csv convoy.csv
has out "Convoy test: failed"
has err "cannot pass the convoy test"
has out "1 long request of 384 tokens in and 40 out"
same "$(cells convoy.csv requests)" "11 10"
same "$(cells convoy.csv convoy_p99_rise_pct)" " "

zone=metered/sys/class/powercap/intel-rapl:0
mkdir -p $zone
echo package-0 >$zone/name
echo 262143328850 >$zone/max_energy_range_uj
echo 0 >$zone/energy_uj
"$LORAPROF" "${tiny[@]}" --sysroot metered --rate 10 --requests 4 --csv joules.csv >out 2>err &
background=$!
for ((microjoules = 0; ; microjoules += 100000)); do
    echo $microjoules >next && mv next $zone/energy_uj
    kill -0 $background 2>/dev/null || break
    sleep 0.01
done
background=
same "$(cells joules.csv energy_source)" "rapl rapl"
[[ $(cells joules.csv joules_per_token) == *[1-9]* ]] || fail "the meter's joules were lost"

expect 2 load --model gpt2
has err "GPT2 is a gpt2 model"
expect 2 "${tiny[@]}" --kv-tokens 4 --page-size 4
has err "raise --kv-tokens"
expect 2 "${tiny[@]}" --long-requests 2
has err "add --convoy"

mkdir small/proc
echo "MemAvailable: 6000000 kB" >small/proc/meminfo
expect 2 load --model Llama-3-8B --adapters 1 --sysroot small --csv never.csv
has err "it would fit with --dtype q4_0, or --model Llama-3.2-3B"
[[ ! -e never.csv ]] || fail "a refused load left a file"

start_until 2 cut.csv "${tiny[@]}" --concurrency 1..50+1 --page-size 1..200+1 --csv cut.csv
end_by TERM
same "$(cells cut.csv stop | cut -d' ' -f1,2)" "done done"
has err "are shown and saved"
