#!/usr/bin/env bash
# The program on each build of OpenBLAS that is installed side by side, as Debian does it.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

expect 0 --version
has out 'Instruction sets on this CPU: scalar'
has out 'BLAS: OpenBLAS 0.'

small=(--dim 96 --batch '1,8' --time 5ms)
for build in pthread OpenMP serial; do
    folders=(/usr/lib/"$(uname -m)"-*/openblas-"${build,,}")
    [[ -e ${folders[0]}/libopenblas.so.0 ]] || continue
    export LD_LIBRARY_PATH=${folders[0]}
    expect 0 --version
    has out "$build build"
    expect 0 run "${small[@]}" --workload forward,layer,backward --csv -
    [[ $(cells out stop) != *error* ]] || fail "a case failed on the $build build"

    (($(nproc) > 1)) || continue
    if [[ $build == pthread ]]; then
        expect 0 run "${small[@]}" --threads 2
    else
        expect 1 run "${small[@]}" --threads 2
        has err libopenblas0-pthread
    fi
    if [[ $build == serial ]]; then
        expect 2 run "${small[@]}" --workers 2
        has err libopenblas0-pthread
    else
        expect 0 run "${small[@]}" --workers 2
    fi
done
