/* Every check of the machine. A new one is a function and a row in checks.c. */
#ifndef FEATURES_DOCTOR_MACHINE_CHECKS_H
#define FEATURES_DOCTOR_MACHINE_CHECKS_H

#include "features/doctor/findings.h"

struct machine_check {
    const char *subject;
    struct finding (*run)(const struct evidence *evidence);
};

extern const struct machine_check machine_checks[];
extern const size_t machine_check_count;

#endif
