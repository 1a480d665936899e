/* Every check of the machine. A new one is a function and a row in checks.c. */
#ifndef ADVICE_CHECKS_H
#define ADVICE_CHECKS_H

#include "advice/findings.h"

struct check {
    const char *subject;
    struct finding (*run)(const struct evidence *evidence);
};

extern const struct check checks[];
extern const size_t check_count;

#endif
