#!/usr/bin/env bash
# The program on each build of OpenBLAS that is installed side by side, as Debian does it.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

expect 0 --version
has out 'Instruction sets on this CPU: scalar'
has out 'BLAS: OpenBLAS 0.'

# One that does not know this CPU, and so falls back to its oldest kernel unless it is told another.
mkdir fallback
{
    printf 'void %s(void) {}\n' cblas_{sgemm,sgemv,sger,sdot,saxpy,sscal} openblas_set_num_threads
    printf 'int openblas_get_%s(void) { return 1; }\n' num_threads parallel
    echo 'char *getenv(const char *), *strcpy(char *, const char *); static char core[64] = "Prescott";
        char *openblas_get_config(void) { return "OpenBLAS 0.0.1"; }
        char *openblas_get_corename(void) { return core; }
        __attribute__((constructor)) static void choose(void) {
            if (getenv("OPENBLAS_CORETYPE")) strcpy(core, getenv("OPENBLAS_CORETYPE")); }'
} | cc -w -shared -fPIC -x c - -o fallback/libopenblasp.so.0
case $(grep 'Instruction sets' out) in
    *avx512*) best=SkylakeX ;;
    *avx2*) best=Haswell ;;
    *) best=Prescott ;;
esac
LD_LIBRARY_PATH=$scratch/fallback expect 0 --version
has out "OpenBLAS 0.0.1"
has out "${OPENBLAS_CORETYPE:-$best} kernel"

small=(--dim 96 --batch '1,8' --time 5ms)
for build in pthread OpenMP serial; do
    folders=(/usr/lib/"$(uname -m)"-*/openblas-"${build,,}")
    [[ -e ${folders[0]}/libopenblas.so.0 ]] || { skip_part "no $build OpenBLAS" && continue; }
    export LD_LIBRARY_PATH=${folders[0]}
    expect 0 --version
    has out "$build build"
    expect 0 run "${small[@]}" --workload forward,layer,backward --csv -
    [[ $(cells out stop) != *error* ]] || fail "a case failed on the $build build"

    (($(nproc) > 1)) || { skip_part 'it needs two CPUs' && continue; }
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
