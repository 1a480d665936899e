# Each folder lists its own sources and tests in its files.am.
ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition -Wcast-qual -Wwrite-strings -Wformat=2 \
	-Wundef -Wvla $(DOUBLE_PROMOTION) $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/include -I$(srcdir)/tests \
	$(patsubst -I%,-isystem %,$(filter -I%,$(CURSES_CFLAGS) $(HWLOC_CFLAGS) \
		$(JANSSON_CFLAGS) $(PCRE2_CFLAGS) $(CURL_CFLAGS) $(OPENBLAS_CFLAGS) $(CMOCKA_CFLAGS))) \
	-DPKGDATADIR='"$(pkgdatadir)"' -DPKGLIBDIR='"$(pkglibdir)"' -DSOURCE_DIR='"$(abs_srcdir)"'
# With no fused multiply-add unless it is asked for, every CPU quantises to the same bits.
AM_CFLAGS = -std=c11 -ffp-contract=off -pthread $(WARNINGS)

bin_PROGRAMS = loraprof
loraprof_SOURCES = src/main.c
loraprof_LDADD = $(PROFILER_LIBS)

# Everything but main(), so that tests and benchmarks link the code that the program runs.
noinst_LIBRARIES = libprofiler.a
libprofiler_a_SOURCES =
PROFILER_LIBS = libprofiler.a libkernels.la \
	$(CURSES_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) $(PCRE2_LIBS) $(CSV_LIBS) $(CURL_LIBS)

noinst_LTLIBRARIES =
EXTRA_DIST = .ci .clang-format .clang-tidy dev docs ruff.toml
dist_doc_DATA = CHANGELOG.md LICENSE README.md
CLEANFILES =
EXTRA_PROGRAMS =
check_LIBRARIES =

# A unit test tests/NAME.c needs only its name here; a script goes into script_tests.
unit_tests =
script_tests =
# Those of the tests above that also run under ThreadSanitizer.
threaded_tests =

include src/base/files.am
include src/stats/files.am
include src/kernels/files.am
include src/cuda/files.am
include src/machine/files.am
include src/io/files.am
include src/model/files.am
include src/decoder/files.am
include src/workloads/files.am
include src/engine/files.am
include src/report/files.am
include src/features/files.am
include src/options/files.am
include src/resolve/files.am
include src/tui/files.am
include src/cli/files.am
include tests/files.am
include bench/files.am

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/* '$(DESTDIR)$(docdir)/docs'

uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)/docs'
