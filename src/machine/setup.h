/* The system settings that affect measurements. */
#ifndef MACHINE_SETUP_H
#define MACHINE_SETUP_H

#include "base/error.h"

/* A text is empty, and a number NaN, if unknown. */
struct system_setup {
    double online_cpus;
    double smt;          /* 1 or 0 */
    char huge_pages[16]; /* the mode of transparent huge pages */
    char clock_source[32];
    bool offers_tsc;
    double memory_bytes, swapped_bytes;

    /* These are the real machine's, whatever the sysroot. */
    bool has_counters, forbids_counters;
    struct error counters_fault;
};

struct system_setup setup_read(const char *sysroot);

#endif
