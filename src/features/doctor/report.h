/* The parts of what `loraprof doctor` prints. */
#ifndef FEATURES_DOCTOR_REPORT_H
#define FEATURES_DOCTOR_REPORT_H

#include "features/doctor/findings.h"
#include "machine/ceilings.h"
#include "machine/memory.h"
#include "report/print.h"

void doctor_print_machine(struct printer *printer, const struct topology *topology,
                          struct memory_room room, const struct evidence *evidence);
void doctor_print_sensors(struct printer *printer, const struct evidence *evidence,
                          const char *when);
void doctor_print_ceilings(struct printer *printer, const struct ceiling_table *ceilings);
void doctor_print_noise(struct printer *printer, const struct noise *noise);
void doctor_print_findings(struct printer *printer, const struct findings *findings);

#endif
