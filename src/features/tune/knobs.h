/* The kernels' settings that the tuner may change, and what in a case speaks for each. */
#ifndef FEATURES_TUNE_KNOBS_H
#define FEATURES_TUNE_KNOBS_H

#include "base/units.h"
#include "engine/result.h"
#include "engine/tunings.h"

enum opportunity_kind {
    OPPORTUNITY_BANDWIDTH,
    OPPORTUNITY_ARITHMETIC,
    OPPORTUNITY_CORES,
    OPPORTUNITY_COUNT
};

struct opportunity {
    double severity; /* how far short of its mark the case is, from 0 (it is none) to 1 */
    char text[160];
};

/* What one run of a case shows. */
struct observation {
    struct opportunity opportunities[OPPORTUNITY_COUNT];
    struct roof roof;
    double median_ns;
    double most_gain; /* an estimate: all that the roofline leaves; or NaN */
};

struct observation knobs_observe(const struct case_result *result, size_t cpus);

/* "high", "medium" or "low". */
const char *opportunity_severity_name(const struct opportunity *opportunity);

enum { MAX_KNOBS = 8, MAX_KNOB_VALUES = 8 };

struct knob {
    const char *name; /* its field, in one part of struct tunables */
    size_t offset, bytes;
    size_t values[MAX_KNOB_VALUES], value_count;
    struct quantity (*format)(size_t value);
    /* False where that value could change nothing, or cannot run. */
    bool (*is_worth_trying)(const struct case_spec *spec, const struct tunables *now, size_t value);
    enum bound helps; /* BOUND_UNKNOWN for either */
    const char *reason, *risk;
};

/* Up to one without a name. */
extern const struct knob kernel_knobs[], gpu_knobs[];

/* The tuning's knobs, but for the instruction set, which goes by name. */
const struct knob *knobs_numeric(const struct tuning *tuning);

/* `now`, on the widest instruction set that the case allows, with that set's tile and prefetching.
 */
struct tunables knobs_widest(const struct case_spec *spec, const struct tunables *now);

size_t knob_get(const struct knob *knob, const struct tunables *settings);
void knob_set(const struct knob *knob, struct tunables *settings, size_t value);

const char *knobs_struct_name(const struct tuning *tuning);

/* As a C initialiser of the library's struct, or the GPU module's, on one line. */
void knobs_print_settings(const struct tuning *tuning, char *text, size_t size);

#endif
