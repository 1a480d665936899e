#!/usr/bin/env bash
# A mock of Fedora's OpenBLAS: no openblas.pc, headers in include/openblas, and a name for each build.
# shellcheck source=support/command.sh
source "$SOURCE_DIR/tests/support/command.sh"

headers=$(pkg-config --variable=includedir openblas) || exit 77
libraries=$(pkg-config --variable=libdir openblas)
[[ -e $headers/cblas.h && -e $libraries/libopenblas.so.0 ]] || exit 77
mkdir -p include/openblas lib64 pkgconfig build
cp "$headers"/{cblas.h,openblas_config.h} include/openblas
IFS=: read -ra folders <<<"${PKG_CONFIG_PATH-}:$(pkg-config --variable=pc_path pkg-config)"
for folder in "${folders[@]}"; do
    [[ ! -d $folder ]] || find "$folder" -name '*.pc' ! -name '*blas*' -exec ln -sf -t pkgconfig {} +
done

# A copy of the sources that configure reads, since it refuses a folder that is configured already.
mkdir source
cp -r "$SOURCE_DIR"/{configure,build-aux,Makefile.in,config.h.in,loraprof.pc.in} source
ln -s "$SOURCE_DIR/src" source
(cd build && PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$scratch/pkgconfig C_INCLUDE_PATH=$scratch/include \
    ../source/configure --without-cuda --disable-dependency-tracking) >out 2>err || fail 'configure failed'
flags=$(sed -n 's/^OPENBLAS_CFLAGS = //p' build/Makefile)
same "$flags" "-I$scratch/include/openblas"
cc -D_GNU_SOURCE -Ibuild -I"$SOURCE_DIR"/{src,include} "$flags" -M "$SOURCE_DIR/src/workloads/providers/openblas/library.c" >out
has out "$scratch/include/openblas/cblas.h"

# The serial build has the plain name there. This one would be refused, were it loaded.
expect 0 --version
build=$(grep -o '[A-Za-z]* build' out)
echo 'int serial;' | cc -shared -fPIC -x c - -o lib64/libopenblas.so.0
export LD_LIBRARY_PATH=$scratch/lib64
expect 0 --version
has out 'OpenBLAS lacks cblas_sgemm'
ln -s "$libraries/libopenblas.so.0" lib64/libopenblasp.so.0
expect 0 --version
has out "$build"
[[ $build == 'pthread build' ]] && (($(nproc) > 1)) || exit 77
expect 0 run --dim 96 --batch 8 --time 5ms --threads 2
