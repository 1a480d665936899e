AC_INIT([loraprof], [0.2.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl MISSING(what, Debian package, Fedora package)
AC_DEFUN([MISSING], [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (Fedora)])])

AC_CHECK_PROG([have_make], [${MAKE-make}], [yes])
AS_IF([test -z "$have_make" && test -z "$MAKE"], [MISSING([GNU make], [make], [make])])
AC_CHECK_TOOLS([CC], [gcc cc clang])
AS_IF([test -z "$CC"], [MISSING([A C compiler], [build-essential], [gcc])])
AC_PROG_CC
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
m4_ifndef([LT_INIT], [m4_fatal([libtool is missing: install libtool])])
LT_INIT([pic-only disable-static])
AC_CANONICAL_HOST
AM_CONDITIONAL([X86], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([ARM], [test "$host_cpu" = aarch64])

AC_ARG_VAR([EMULATOR], [runs a cross-compiled program, which writes the manual page])
AM_CONDITIONAL([CAN_RUN], [test "$cross_compiling" != yes || test -n "$EMULATOR"])
AM_COND_IF([CAN_RUN], [],
    [AC_MSG_WARN([the manual page and completions are left out: set EMULATOR to get them])])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

dnl Some versions of clang warn of every NAN and INFINITY that is stored in a double.
AC_MSG_CHECKING([for a usable -Wdouble-promotion])
plain_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror=double-promotion"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <math.h>], [double x = NAN; return x > 0;])],
    [DOUBLE_PROMOTION=-Wdouble-promotion])
CFLAGS=$plain_cflags
AC_MSG_RESULT([${DOUBLE_PROMOTION:-no}])
AC_SUBST([DOUBLE_PROMOTION])

dnl NEED_LIBRARY(PREFIX, pkg-config module, Debian package, Fedora package)
AC_DEFUN([NEED_LIBRARY], [PKG_CHECK_MODULES([$1], [$2], [], [MISSING([$2], [$3], [$4])])])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config])])
NEED_LIBRARY([CURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
NEED_LIBRARY([HWLOC], [hwloc], [libhwloc-dev], [hwloc-devel])
NEED_LIBRARY([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
NEED_LIBRARY([PCRE2], [libpcre2-8], [libpcre2-dev], [pcre2-devel])
NEED_LIBRARY([CURL], [libcurl], [libcurl4-openssl-dev], [libcurl-devel])
dnl libcsv has no pkg-config file.
AC_CHECK_HEADER([csv.h], [CSV_LIBS=-lcsv], [MISSING([libcsv], [libcsv-dev], [libcsv-devel])])
AC_SUBST([CSV_LIBS])
dnl OpenBLAS gives its header only: the program loads the library at run time.
dnl Fedora ships no openblas.pc, and keeps the header in a folder of its own.
PKG_CHECK_MODULES([OPENBLAS], [openblas], [], [
    AC_MSG_CHECKING([for the folder of openblas/cblas.h])
    echo '#include <openblas/cblas.h>' >conftest.c
    openblas_folder=$($CC -E $CPPFLAGS conftest.c 2>&AS_MESSAGE_LOG_FD |
        sed -n 's|^@%:@ .* "\(.*/openblas\)/cblas\.h".*|\1|p' | sed -n 1p)
    rm -f conftest.c
    AC_MSG_RESULT([${openblas_folder:-none}])
    AS_IF([test -z "$openblas_folder"], [MISSING([OpenBLAS], [libopenblas-dev], [openblas-devel])])
    OPENBLAS_CFLAGS=-I$openblas_folder])
PKG_CHECK_VAR([OPENBLAS_LIBDIR], [openblas], [libdir])
AC_DEFINE_UNQUOTED([OPENBLAS_LIBDIR], ["$OPENBLAS_LIBDIR"],
    [Where OpenBLAS is looked for when the dynamic loader does not find it.])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([log], [m])

AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--without-cuda], [leave out the GPU module, even if nvcc is found])],
    [], [with_cuda=check])
AC_ARG_VAR([NVCC], [the CUDA compiler, version 12 or later])
AC_ARG_VAR([NVCCFLAGS], [its flags, which name the cards to build for])
: "${NVCCFLAGS=-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 \
-gencode=arch=compute_90,code=compute_90}"
have_cuda=no
AS_IF([test "$with_cuda" != no],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH$PATH_SEPARATOR/usr/local/cuda/bin])])
AS_IF([test "$with_cuda" != no && test -n "$NVCC"], [
    AC_MSG_CHECKING([whether nvcc builds and links with cuBLAS])
    cuda_root=$(dirname "$(dirname "$(readlink -f "$(command -v "$NVCC")")")")
    for cuda_lib in "$cuda_root/lib64" "$cuda_root/lib"; do
        test -f "$cuda_lib/libcublas.so" && break
    done
    test -f "$cuda_root/include/cublasLt.h" && test "$cuda_root" != /usr &&
        CUDA_CFLAGS="-isystem $cuda_root/include"
    CUDA_LIBS="-L$cuda_lib -Wl,-rpath,$cuda_lib -lcublas -lcublasLt -lcudart"
    printf '#include <cublasLt.h>\nint main() { return cudaLaunchKernelExC(0, 0, 0); }\n' >conftest.cu
    $NVCC $NVCCFLAGS -Xcompiler -fno-exceptions -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
        $CC conftest.o $CUDA_LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1 && have_cuda=yes
    rm -f conftest.cu conftest.o conftest
    AC_MSG_RESULT([$have_cuda])])
AS_IF([test "$with_cuda$have_cuda" = yesno],
    [AC_MSG_ERROR([no working nvcc with cuBLAS: install the CUDA toolkit 12 or later, or set NVCC])])
AC_SUBST([CUDA_CFLAGS])
AC_SUBST([CUDA_LIBS])
AM_CONDITIONAL([CUDA], [test "$have_cuda" = yes])

AC_CONFIG_FILES([Makefile loraprof.pc])
AC_OUTPUT
