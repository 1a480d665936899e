# shellcheck shell=bash
# Holds `check` to the answers that tests/interop/answers.py writes.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

# total COLUMN: of the last row of the JSON in out.
total() {
    grep '^{' out | tail -n 1 | grep -oP "\"$1\": \"?\K[^,\"}]*"
}

# near ACTUAL EXPECTED ABSOLUTE RELATIVE
near() {
    [[ $1 =~ ^-?[0-9] ]] || fail "'$1' is not a number"
    awk -v a="$1" -v e="$2" -v gap="$3" -v share="$4" \
        'BEGIN { exit (a - e) ^ 2 > gap ^ 2 + (share * e) ^ 2 }' || fail "$1 is not near $2"
}

# holds_merges FOLDER TOKEN_IDS: each row of its expected.tsv.
holds_merges() {
    local names row i count=0
    {
        read -ra names
        while read -ra row; do
            echo "${row[*]}"
            expect "$([[ ${row[3]} == merged ]] && echo 0 || echo 1)" check --model "$1/${row[0]}" \
                --adapter "$1/${row[1]}" --merged "$1/${row[2]}" --token-ids "$2" --json -
            same "$(total verdict)" "${row[3]}"
            for ((i = 4; i < ${#names[@]}; i++)); do
                case ${names[i]} in
                    kl_*) near "$(total "${names[i]}")" "${row[i]}" 1e-9 0.01 ;;
                    *) near "$(total "${names[i]}")" "${row[i]}" 1e-4 1e-5 ;;
                esac
            done
            count=$((count + 1))
        done
    } <"$1/expected.tsv"
    ((count > 0)) || fail "$1/expected.tsv has no rows"
}
