/* Which changes are beyond noise, with all of them in view. */
#ifndef ADVICE_ALARMS_H
#define ADVICE_ALARMS_H

#include "advice/change.h"

/* Fractions of a row's time. */
struct alarm_rules {
    double warn, fail;
    double placement; /* how far a time may move with where its operands lie in memory */
};

struct alarm_findings {
    double scatter;    /* the noise that the rows' changes show, as a deviation; 0 if none */
    double detectable; /* the slowdown from which the median row would fail; NaN if none can */
};

/* Gives each change that has a slowdown its interval and outcome. `scratch` has room for all. */
struct alarm_findings alarms_raise(struct change *changes, size_t count, struct alarm_rules rules,
                                   double *scratch);

#endif
