/* Chooses the temperature inputs that measure the CPU. */
#ifndef MACHINE_PROBES_SENSOR_CHOICE_H
#define MACHINE_PROBES_SENSOR_CHOICE_H

#include "base/error.h"
#include "machine/probes/sensor.h"

/* Best first. A tier is read only if those before it give nothing. */
enum sensor_tier { TIER_CPU_DRIVER, TIER_PACKAGE_ZONE, TIER_NAMED_CPU, TIER_NONE };

struct candidate {
    struct sensor sensor;
    enum sensor_tier tier;
    unsigned rank; /* among the inputs of its chip: 0 is the best */
    double limit_c;
};

/* In order of tier, then chip, then rank. Zeroed means empty. */
struct sensor_choice {
    struct candidate *candidates;
    size_t count;
};

/* Replaces the candidates by the CPU's inputs, or by those called `name` if that is not NULL. */
void sensor_choice_update(struct sensor_choice *choice, const char *sysroot, const char *name);
void sensor_choice_free(struct sensor_choice *choice);

/* Says that nothing is called `name`, and lists what there is. */
void sensor_choice_explain(const char *sysroot, const char *name, struct error *error);

#endif
