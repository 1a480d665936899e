#!/usr/bin/env bash
# `compare` on the exports of `model` and `load`.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

# with FILE CODE: the CSV after awk has run CODE on each row, in which $c["name"] is a cell.
with() {
    awk -F, -v OFS=, -v CONVFMT=%.8g \
        "NR == 1 { for (i = 1; i <= NF; i++) c[\$i] = i } NR > 1 { $2 } 1" "$1"
}

# scaled FILE CONDITION FACTOR COLUMNS
scaled() {
    local code='' column
    for column in "${@:4}"; do
        code+="if (\$c[\"$column\"] != \"\") \$c[\"$column\"] *= $3; "
    done
    with "$1" "if ($2) { $code }"
}

# set_to FILE CONDITION COLUMN VALUE ...
set_to() {
    local file=$1 condition=$2 code=''
    for ((i = 3; i < $#; i += 2)); do
        code+="\$c[\"${*:i:1}\"] = \"${*:i+1:1}\"; "
    done
    with "$file" "if ($condition) { $code }"
}

# verdict_of FIGURE TEXT: the verdicts in diff.csv of that figure, in the rows that hold the text.
verdict_of() {
    { head -n 1 diff.csv && grep -F ",$1," diff.csv | grep -F -- "$2"; } >chosen.csv
    cells chosen.csv verdict
}

# compared STATUS OLD NEW
compared() {
    expect "$1" compare "${@:2}" --csv diff.csv --force
}

as_spreadsheet() {
    printf '\xef\xbb\xbfNightly run;;\r\n;;\r\n'
    sed -E 's/,/;/g; s/([0-9])\.([0-9])/\1,\2/g; s/$/\r/; 1s/.*/\U&/' "$1"
}

# thrice FILE COLUMN: three runs, which differ a little.
thrice() {
    for factor in 0.99 1 1.01; do scaled "$1" 1 $factor "$2"; done
}

cat >model.csv <<'END'
module,impl,in,out,count,rank,batch,dtype,base_ns,adapted_ns,overhead_pct,arithmetic_pct,overhead_low_pct,overhead_high_pct,flags,threads,cache,format,cpu,blas,version,base_low_ns,base_high_ns,model
layers.N.q_proj,openblas,64,64,4,16,1,q8_0,2000,2100,5,6.25,4.2,5.8,,1,cold,1,A CPU,OpenBLAS,one,1980,2020,tiny
lm_head,openblas,64,256,1,,1,q8_0,4000,4000,0,0,0,0,,1,cold,1,A CPU,OpenBLAS,one,3960,4040,tiny
total,openblas,,,,16,1,q8_0,6000,6100,1.67,3.1,1.4,1.93,,1,cold,1,A CPU,OpenBLAS,one,5940,6060,tiny
layers.N.q_proj,tuned,64,64,4,16,1,q8_0,1000,1100,10,6.25,9.2,10.8,,1,cold,1,A CPU,OpenBLAS,one,990,1010,tiny
lm_head,tuned,64,256,1,,1,q8_0,2000,2000,0,0,0,0,,1,cold,1,A CPU,OpenBLAS,one,1980,2020,tiny
total,tuned,,,,16,1,q8_0,3000,3100,3.33,3.1,3.07,3.6,,1,cold,1,A CPU,OpenBLAS,one,2970,3030,tiny
END
times=(base_ns adapted_ns base_low_ns base_high_ns)

a_models_times_are_set_against_openblas() {
    compared 0 model.csv model.csv
    has out 'No regression found in the 5 rows judged: 5 pass. 3 rows not judged: 3 baselines.'
    scaled model.csv '/tuned/' 1.3 "${times[@]}" >slow.csv
    compared 1 model.csv slow.csv
    same "$(verdict_of time ,tuned,) $(verdict_of overhead ,tuned,)" 'regression regression regression pass pass'
    has out "The time of 'total, tuned' went from 3.10 us to 4.03 us."
    has diff.csv ',time,regression,medians,30,'
    compared 0 slow.csv model.csv
    has out '3 faster'
    compared 0 model.csv slow.csv --fail 40%
    has out '3 warnings'

    compared 0 model.csv <(scaled model.csv 1 1.3 "${times[@]}")
    same "$(verdict_of time total)" 'pass drift'
    compared 1 model.csv <(scaled model.csv 1 1.3 "${times[@]}" | sed 's/A CPU/Another/')
    has out 'cpu: was A CPU; is Another.'
    has out 'Times are compared directly'

    compared 0 model.csv <(set_to slow.csv /tuned/ base_low_ns 1000 base_high_ns 9000)
    same "$(verdict_of time ,tuned,)" 'unclear unclear unclear'
    compared 0 model.csv <(set_to model.csv /tuned/ base_low_ns 700 base_high_ns 9000)
    has out 'too noisy to rule out a large slowdown'
    expect 2 compare model.csv <(set_to model.csv /tuned/ base_low_ns 10 base_high_ns 900000)
    has err 'is too noisy to tell'
    # One interrupted round hides nothing, and nor does a wild baseline.
    compared 1 model.csv <(set_to slow.csv /tuned/ base_high_ns 90000)
    compared 1 model.csv <(set_to slow.csv /openblas/ base_low_ns 10 base_high_ns 900000)
    compared 1 model.csv <(set_to model.csv /q_proj,tuned/ base_ns '' adapted_ns '')
    has out '1 broken'
}

an_overhead_fails_unless_the_base_got_faster() {
    local risen=(overhead_pct 25 overhead_low_pct 24 overhead_high_pct 26)
    compared 1 model.csv <(set_to model.csv /q_proj,tuned/ adapted_ns 1250 "${risen[@]}")
    same "$(verdict_of overhead q_proj)" regression
    compared 0 model.csv <(set_to model.csv /q_proj,tuned/ base_ns 400 adapted_ns 500 \
        base_low_ns 396 base_high_ns 404 "${risen[@]}")
    same "$(verdict_of overhead q_proj)" warning
    has out 'the rest got faster'
}

totals_match_only_if_their_lines_do() {
    compared 0 model.csv <(sed 's/q_proj/v_proj/' slow.csv | sed '/lm_head/d'; grep lm_head model.csv)
    same "$(verdict_of time total,tuned)" unjudged
    has out 'the totals add up different lines'
    expect 2 compare model.csv <(sed 's/,64,/,128,/' model.csv)
    has err "no row matches: the old file has 'q_proj, in 64', and the new one 'q_proj, in 128'"
    compared 1 <(grep -v 'proj\|lm_head' model.csv) slow.csv

    sed 's/,64,/,128,/; s/tiny/small/' slow.csv >other.csv
    compared 0 <(cat model.csv other.csv) <(cat other.csv model.csv)
    has out '10 pass'
}

older_exports_compare_as_far_as_they_can() {
    compared 1 <(cut -d, -f1-21 model.csv) slow.csv
    same "$(verdict_of time total,tuned) $(verdict_of time lm_head,tuned)" 'regression unjudged'
    expect 2 compare model.csv <(cut -d, -f1-12,15-21 model.csv)
    has err 'keep all columns'
    cut -d, -f1-12,15-21 model.csv >bare.csv
    compared 1 <(thrice bare.csv adapted_ns) <(scaled <(thrice bare.csv adapted_ns | grep -v ^module |
        cat <(head -n 1 bare.csv) -) /tuned/ 2 adapted_ns)
    has out 'Up to 3 runs of a row are pooled'
    expect 2 compare <(cat bare.csv bare.csv bare.csv) <(cat bare.csv bare.csv bare.csv)
}

cat >load.csv <<'END'
concurrency,adapters,requests,tokens,tokens_per_s,ttft_p50_ms,itl_p50_ms,itl_stddev_ms,itl_p99_ms,format,model,dtype,rank,isa,seed,stop,error,seconds,itl_samples,itl_mean_ms,itl_max_ms,overhead_pct,overhead_low_pct,overhead_high_pct,rounds,thermal,flags,preempted_pct,cpu,runtime,prompt_tokens_per_s,prompt_overhead_pct,failed_requests
4,2,32,2048,360.5,80.25,11.125,0.5,14.5,1,served,,,,1,done,,5.68,2016,11.2,15.5,10.5,9.5,11.5,40,valid,,,A CPU,server b1,900.5,4.5,0
4,0,32,2048,398.5,75.25,10.0625,0.5,13.5,1,served,,,,1,done,,5.14,2016,10.1,14.5,,,,,valid,,,A CPU,server b1,941.5,,0
END
latencies=(itl_p50_ms itl_mean_ms itl_stddev_ms)

each_of_a_loads_figures_can_fail() {
    compared 0 load.csv <(sed 's/server b1/server b2/' load.csv)
    has out 'No regression found in the 9 rows judged: 9 pass.'
    has out 'runtime: was server b1; is server b2.'
    compared 0 load.csv <(scaled load.csv 1 1.1 "${latencies[@]}")
    same "$(verdict_of itl_p50 served)" 'unclear unclear'
    scaled load.csv 1 1.3 "${latencies[@]}" >slow.csv
    compared 1 load.csv slow.csv
    has out "The ITL p50 of 'adapters 2' went from 11.1 ms to 14.5 ms."
    has out 'FAILED: 2 regressions, 7 pass.'
    compared 1 load.csv <(scaled load.csv 'NR == 3' 2 ttft_p50_ms)
    same "$(verdict_of ttft_p50 served)" 'regression pass'
    compared 1 load.csv <(scaled load.csv 1 0.7 tokens_per_s)
    compared 0 load.csv <(scaled load.csv 1 1.5 tokens_per_s)
    same "$(verdict_of tokens_per_s served)" 'faster faster'
    compared 1 load.csv <(scaled load.csv 1 0.5 prompt_tokens_per_s)
    compared 1 load.csv <(scaled load.csv 1 2.5 overhead_pct overhead_low_pct overhead_high_pct)
    same "$(verdict_of overhead served)" regression

    compared 0 <(set_to load.csv 1 seconds 0.05) <(set_to load.csv 1 seconds 0.09 tokens_per_s 90)

    # Other requests may explain a change.
    compared 0 load.csv <(set_to slow.csv 1 seed 2)
    compared 1 <(set_to load.csv 1 concurrency 1) <(set_to slow.csv 1 concurrency 1 requests 40)
    compared 1 <(set_to load.csv 1 flags fixed_lengths) <(set_to slow.csv 1 flags fixed_lengths seed 2)

    sed '1s/$/,prompt_overhead_low_pct,prompt_overhead_high_pct/; 2s/$/,4,5/; 3s/$/,,/' load.csv >prompt.csv
    compared 1 prompt.csv <(scaled prompt.csv 1 5 prompt_overhead{,_low,_high}_pct)
    same "$(verdict_of prompt_overhead served)" regression

    scaled load.csv 1 3 itl_p99_ms >tail.csv
    compared 0 load.csv tail.csv
    has out 'judged only with 3 runs in each file'
    compared 1 <(thrice load.csv seconds) <(thrice tail.csv seconds)
    same "$(verdict_of itl_p99 served)" 'regression regression'
}

failed_requests_never_pass() {
    set_to load.csv 'NR == 2' requests 31 failed_requests 1 >one.csv
    compared 1 load.csv one.csv
    same "$(verdict_of failed_requests served)" broken
    compared 1 <(cut -d, -f1-29 load.csv) one.csv
    compared 1 one.csv <(set_to load.csv 'NR == 2' requests 30 failed_requests 2)
    compared 0 one.csv one.csv
    compared 0 one.csv load.csv
    has out '1 mended'
    set_to load.csv 1 stop error error 'it hung up' >error.csv
    compared 1 load.csv error.csv
    has out 'new failed: it hung up'
    expect 2 compare error.csv error.csv
    has err 'fails in both files'
}

what_the_machine_may_explain_is_not_judged() {
    set_to slow.csv 1 flags preempted >busy.csv
    expect 2 compare load.csv busy.csv
    has err 'is slower, but was disturbed'
    expect 2 compare load.csv <(set_to slow.csv 1 thermal invalid)
    has err 'thermally invalid'
    compared 0 busy.csv load.csv
    has out "the old run's disturbance may explain it"
    set_to busy.csv 1 preempted_pct 10 >lost.csv
    expect 2 compare load.csv lost.csv
    compared 1 load.csv <(scaled lost.csv 1 4 "${latencies[@]}")
    set_to load.csv 1 flags preempted >also_busy.csv
    compared 1 <(thrice also_busy.csv seconds) <(thrice busy.csv seconds)
    expect 2 compare load.csv <(set_to load.csv 1 itl_samples 12)
    has err 'too few steps'
    expect 2 compare load.csv <(set_to load.csv 1 flags skewed)
    has err "the new one 'served, skewed'"
}

spreadsheets_and_other_kinds() {
    for kind in model load; do
        expect 0 compare $kind.csv $kind.csv --csv -
        local clean
        clean=$(<out)
        for column in $(head -n 1 out | tr ',\r' '  '); do
            has "$SOURCE_DIR/docs/exports.md" "\`$column\`"
        done
        expect 0 compare $kind.csv <(as_spreadsheet $kind.csv) --csv -
        same "$(<out)" "$clean"
        expect 0 compare $kind.csv <(head -n 1 $kind.csv; tail -n +2 $kind.csv | sort -r)
    done
    expect 2 compare load.csv <(sed 's/10\.0625/100625000/' load.csv)
    has err 'takes decimal points for thousands'
    expect 2 compare model.csv <(sed 's/,3\.33,/,333333,/' model.csv)
    has err 'takes decimal points for thousands'
    expect 2 compare <(sed 's/served/caf\xc3\xa9/' load.csv) <(sed 's/served/caf\xe9/' load.csv)
    has err 'CSV UTF-8'

    expect 2 compare model.csv load.csv
    has err "from \`loraprof model\`, and the new one from \`loraprof load\`"
    expect 2 compare "$SOURCE_DIR/tests/data/compare/full.csv" model.csv
    has err 'two exports of the same command'
    expect 2 compare <(cat model.csv load.csv) model.csv
    has err 'line 9: this row is from'
}

# against_itself FILE: a busy machine may leave it too noisy to judge, but for no other reason.
against_itself() {
    local status=0
    "$LORAPROF" compare "$1" "$1" >out 2>err || status=$?
    if ((status == 0)); then has out 'No regression found'; else has err 'is too noisy to tell'; fi
    if grep -q only_ out; then fail "a row has no match"; fi
}

real_exports_are_read() {
    local adapter=$SOURCE_DIR/tests/data/models/written/dora
    expect 0 model --adapter "$adapter" --cache warm --time 5ms --no-remeasure --csv real.csv
    against_itself real.csv
    expect 0 load --model "$adapter" --concurrency 1,2 --output-tokens 128 --sysroot . \
        --csv real.csv --force
    against_itself real.csv
}

a_models_times_are_set_against_openblas
an_overhead_fails_unless_the_base_got_faster
totals_match_only_if_their_lines_do
older_exports_compare_as_far_as_they_can
each_of_a_loads_figures_can_fail
failed_requests_never_pass
what_the_machine_may_explain_is_not_judged
spreadsheets_and_other_kinds
real_exports_are_read
