/* What `stress` prints for one test. */
#ifndef FEATURES_STRESS_REPORT_H
#define FEATURES_STRESS_REPORT_H

#include <stdio.h>

#include "features/stress/stress.h"

void stress_print(FILE *stream, const struct case_result *result,
                  const struct stress_verdict *verdict, size_t cpus);

#endif
