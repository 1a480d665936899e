/* Checks the machine for what makes measurements unreliable, and says how to fix it. */
#ifndef FEATURES_DOCTOR_FINDINGS_H
#define FEATURES_DOCTOR_FINDINGS_H

#include "features/doctor/noise.h"
#include "machine/setup.h"
#include "report/wording.h"
#include "workloads/catalog.h"

struct evidence {
    const struct machine_readings *readings;
    const struct system_setup *setup;
    const struct device_facts *facts;
    const struct noise *noise; /* or NULL */
    size_t allowed_cpus;
    /* Optional: the case that the screen shows, with which the findings must agree. */
    const struct case_result *result;
};

/* The worst comes first. */
enum severity {
    SEVERITY_PROBLEM,
    SEVERITY_NOTE, /* it may add noise, or prevent a measurement */
    SEVERITY_FINE,
    SEVERITY_UNKNOWN,
};

/* Either may be empty. */
struct fix {
    char command[128]; /* ready to paste, so without a comment, which zsh would try to run */
    char advice[96];   /* a sentence, with no final full stop */
};

/* Plain data, in ASCII. The texts are empty unless it is a problem or a note. */
struct finding {
    const char *subject; /* a constant, as "governor" */
    enum severity severity;
    char problem[512]; /* with no final stop */
    struct fix fix;
};

enum { MAX_FINDINGS = 24 };

/* One for each check, the worst first. */
struct findings {
    size_t count;
    size_t problem_count; /* this many at the start are problems or notes */
    struct finding list[MAX_FINDINGS];
};

/* It reads no file, and is cheap enough for every frame of a screen. */
struct findings findings_of(const struct evidence *evidence);

/* Those of this severity, as "governor, boost". */
struct remark findings_subjects(const struct findings *findings, enum severity severity);

#endif
