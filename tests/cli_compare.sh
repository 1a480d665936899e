#!/usr/bin/env bash
# What `compare` prints, saves and exits with.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

# export_of FIRST_DIM LAST_DIM TUNED_NS: a small export in which the baseline takes 2 us.
export_of() {
    echo workload,impl,in,out,rank,batch,dtype,threads,cache,median_ns,cv,rounds,baseline
    for ((dim = $1; dim <= $2; dim++)); do
        echo "forward,openblas,$dim,64,8,1,f32,1,warm,2000,0.02,30,openblas"
        echo "forward,tuned,$dim,64,8,1,f32,1,warm,$3,0.02,30,openblas"
    done
}
export_of 1 2 1000 >old.csv
export_of 2 3 1150 >new.csv

expect 1 compare old.csv new.csv
has out 'forward 2x64 r8 b1 tuned    1.00 us 1.15 us +15.0%'
has out 'FAILED: 1 regression. 5 rows not judged: 2 only_old, 2 only_new, 1 baseline.'
expect 0 compare new.csv old.csv
has out '1 faster'
expect 0 compare old.csv new.csv --fail 20%
has out '1 warning'
expect 0 compare old.csv new.csv --fail 20% --warn 14%
has out '1 pass'
expect 0 compare old.csv new.csv --placement 15%
has out '1 unclear'

expect 1 compare old.csv - --markdown --csv diff.csv --json diff.json <new.csv
has out '| forward 2x64 r8 b1 | tuned | typical | 1.00 us | 1.15 us | +15.0% |'
same "$(cells diff.csv verdict)" 'regression drift only_old only_old only_new only_new'
has diff.json '"verdict": "regression", "basis": "medians", "change_pct": 15'
expect 1 compare old.csv new.csv --csv -
same "$(<out)" "$(<diff.csv)"
has err FAILED

expect 2 compare old.csv new.csv --csv ./new.csv --force
has err 'is being compared'
expect 2 compare old.csv new.csv --csv diff.csv
expect 2 compare old.csv new.csv --markdown --json -
expect 2 compare - - </dev/null
expect 2 compare old.csv missing.csv
has err 'missing.csv: No such file'
expect 2 compare <(head -c -20 old.csv) new.csv
has err 'line 5: the row is cut off'
expect 2 compare old.csv <(export_of 7 8 1000)
has err 'no row matches'
expect 2 compare old.csv <(cut -d, -f1-10 old.csv)
has err 'keep all columns'

expect 1 compare <(export_of 1 500 1000) <(export_of 1 500 1200)
has out '950 more rows are not shown'
(($(wc -l <out) < 70)) || fail "the table is too long"

# A file that a spreadsheet saved compares as the clean one does.
expect 1 compare old.csv new.csv --csv -
clean=$(<out)
{
    printf '\xef\xbb\xbfNightly run;;\r\n;;\r\n'
    sed 's/,/;/g; s/\./,/g; s/;1150;/;1.150,0;/; s/$/\r/; 1s/.*/\U&/' new.csv
} >sheet.csv
expect 1 compare old.csv sheet.csv --csv -
same "$(<out)" "$clean"
expect 2 compare <(sed 's/tuned/caf\xc3\xa9/' old.csv) <(sed 's/tuned/caf\xe9/' old.csv)
has err 'on line 3 of the new file, impl is not UTF-8 text and matches no row: save the file as'
expect 0 compare <(sed 's/tuned/caf\xe9/' old.csv) <(sed 's/tuned/caf\xe9/' old.csv)

# A later build's workloads, number types and implementations compare like any others.
later='s/forward/later-workload/; s/f32/later_type/; s/tuned/later_impl/'
expect 1 compare <(sed "$later" old.csv) <(sed "$later" new.csv)
has out 'later-workload 2x64 r8 b1 later_type later_impl'
has out 'FAILED: 1 regression.'

# Nothing under test is judged.
data=$SOURCE_DIR/tests/data/compare
expect 2 compare "$data/full.csv" "$data/baseline_only.csv"
has err 'base for layer 4096x4096 r16 b1 is only in the old file'
expect 2 compare "$data/baseline_only.csv" "$data/full.csv"
expect 0 compare <(sed 's/,merged,/,v1,/' "$data/full.csv") <(sed 's/,merged,/,v1,/' "$data/full.csv")
expect 2 compare <(sed 's/,merged,/,v1,/' "$data/full.csv") <(sed 's/,merged,/,v2,/' "$data/full.csv")
has err "no plugin's row was judged"
expect 2 compare "$data/baseline_only.csv" "$data/baseline_only.csv"
expect 2 compare "$data/baseline_only.csv" <(sed 's/AMD EPYC/Xeon/' "$data/baseline_only.csv")
expect 2 compare "$data/full.csv" <(head -n 3 "$data/full.csv")
expect 0 compare "$data/full.csv" <(head -n 4 "$data/full.csv")
has out 'in the 1 row judged: 1 pass. 5 rows not judged: 3 only_old, 1 library, 1 baseline.'

# Every 50th call of one kernel became ten times slower.
expect 1 compare "$data/spike_old.csv" "$data/spike_new.csv" --csv spike.csv --json spike.json
has out 'k        p99     16.2 us 76.7 us'
has spike.json '"not_judged": null, "figure": "p99", "regressed": "mean p99"'
expect 0 compare "$data/spike_new.csv" "$data/spike_old.csv"

# run_of FILE N: one of the six runs that are stacked in it.
run_of() {
    sed -n "$((4 * $2 - 3)),$((4 * $2))p" "$data/$1"
}
for run in 1 2 3 4 5; do
    expect 1 compare <(run_of spike_old.csv $run) <(run_of spike_new.csv $run)
    expect 0 compare <(run_of spike_old.csv 3) <(run_of spike_old.csv $run)
    expect 0 compare <(run_of spike_new.csv 3) <(run_of spike_new.csv $run)
done

# Today's exports meet those of the first release.
sample=$SOURCE_DIR/tests/data/export_format_1.csv
expect 0 run --workload forward --dim 1024 --time 20ms --csv today.csv
expect 0 compare today.csv today.csv
has out 'No regression found in the 1 row judged: 1 pass. 2 rows not judged: 1 library, 1 baseline.'
expect 0 compare <(cat "$sample" today.csv) <(cat today.csv "$sample")
has out '3 untimed'
has out '] new failed: needs 4.00 TiB'
