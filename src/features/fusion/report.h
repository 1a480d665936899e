/* What `fuse` prints. */
#ifndef FEATURES_FUSION_REPORT_H
#define FEATURES_FUSION_REPORT_H

#include <stdio.h>

#include "features/fusion/fusion.h"

void fusion_print(FILE *stream, const struct fusion *fusion);

/* How many records there are, and how accurate their predictions were. */
void fusion_print_history(FILE *stream, const struct fusion_history *history);

#endif
