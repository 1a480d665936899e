/* What spoils measurements on this machine, and how to fix it. */
#ifndef FEATURES_DOCTOR_FINDINGS_H
#define FEATURES_DOCTOR_FINDINGS_H

#include "features/doctor/noise.h"
#include "machine/setup.h"
#include "workloads/catalog.h"

struct evidence {
    const struct machine_readings *readings;
    const struct system_setup *setup;
    const struct device_facts *facts;
    const struct noise *noise; /* or NULL */
    size_t allowed_cpus;
    size_t own_cpus; /* those that this program kept busy during the readings */
};

/* The worst comes first. */
enum severity {
    SEVERITY_PROBLEM,
    SEVERITY_NOTE, /* it may add noise, or keeps a figure from being measured */
    SEVERITY_FINE,
    SEVERITY_UNKNOWN,
};

/* Either may be empty. */
struct fix {
    char command[128]; /* it runs as it stands: an interactive zsh would not pass over a comment */
    char advice[96];   /* in words, with no final stop */
};

/* Plain data, in ASCII. The texts are empty unless it spoils or is a note. */
struct finding {
    const char *subject; /* a constant, as "governor" */
    enum severity severity;
    char problem[200]; /* with no final stop */
    struct fix fix;
};

enum { MAX_FINDINGS = 24 };

/* One for each check, the worst first. */
struct findings {
    size_t count;
    size_t problem_count; /* the first so many spoil, or are notes */
    struct finding list[MAX_FINDINGS];
};

/* It reads no file, and is cheap enough for every frame of a screen. */
struct findings findings_of(const struct evidence *evidence);

#endif
