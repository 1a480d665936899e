/* The kernel settings that the tuner may change, and the values that it tries. */
#ifndef FEATURES_TUNE_KNOBS_H
#define FEATURES_TUNE_KNOBS_H

#include "engine/result.h"
#include "engine/tunings.h"
#include "report/wording.h"

enum { MAX_KNOBS = LORAPROF_MAX_KNOBS, MAX_KNOB_VALUES = LORAPROF_MAX_KNOB_VALUES };

/* Giving a knob this value, in a case that now has these settings. */
struct knob_change {
    const struct case_spec *spec;
    const struct tunables *now;
    size_t value;
};

struct knob {
    const char *name; /* its field, in one part of struct tunables */
    size_t offset, bytes;
    size_t values[MAX_KNOB_VALUES], value_count;
    struct quantity (*format)(size_t value);
    bool (*matters)(struct knob_change change); /* NULL if it always does */
    enum bound helps; /* the roofline limit that it eases; BOUND_UNKNOWN for both */
    const char *reason, *risk;
    const struct plugin_knob *declared; /* a plugin's, in place of `format`; or NULL */
};

/* Each list ends with a knob that has no name. */
extern const struct knob kernel_knobs[], gpu_knobs[];

/* Fills such a list with a plugin's knobs, whose values are indices. It borrows `declared`. */
void knobs_of_plugin(const struct plugin_knobs *declared, struct knob *knobs);

struct quantity knob_format(const struct knob *knob, size_t value);

/* The knobs of the tuning's device, except `isa`, which is stored and printed by name. */
const struct knob *knobs_numeric(const struct tuning *tuning);

/* `now` on the case's widest instruction set, with that set's tile and prefetching. */
struct tunables knobs_widest(const struct case_spec *spec, const struct tunables *now);

/* False if the value cannot run, or cannot change the speed. */
bool knob_is_worth_trying(const struct knob *knob, struct knob_change change);

size_t knobs_differing(const struct knob *knobs, const struct tunables *a,
                       const struct tunables *b);
size_t knob_get(const struct knob *knob, const struct tunables *settings);
void knob_set(const struct knob *knob, struct tunables *settings, size_t value);

const char *knobs_struct_name(const struct tuning *tuning);

/* As "block = 64, unroll = 4". */
struct remark knobs_assignments(const struct knob *knobs, const struct tunables *settings);

/* As a C initialiser of the library's struct, or the GPU module's, on one line. */
struct remark knobs_initialiser(const struct tuning *tuning);

#endif
