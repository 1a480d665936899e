/* The slowdowns at which `compare` warns and fails. */
#ifndef FEATURES_COMPARE_CHANGE_LIMITS_H
#define FEATURES_COMPARE_CHANGE_LIMITS_H

/* Fractions of a row's time. */
struct change_limits {
    double warn, fail;
    double placement; /* allowed for where the operands happen to lie in memory */
};

#endif
