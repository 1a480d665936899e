/* The parts of what `loraprof doctor` prints. */
#ifndef FEATURES_DOCTOR_REPORT_H
#define FEATURES_DOCTOR_REPORT_H

#include <stdio.h>

#include "features/doctor/findings.h"
#include "machine/ceilings.h"
#include "machine/memory.h"

void doctor_print_machine(FILE *stream, const struct topology *topology, struct memory_room room,
                          const struct evidence *evidence);
void doctor_print_sensors(FILE *stream, const struct evidence *evidence);
void doctor_print_ceilings(FILE *stream, const struct ceiling_table *ceilings);
void doctor_print_noise(FILE *stream, const struct noise *noise);
void doctor_print_findings(FILE *stream, const struct findings *findings);

#endif
