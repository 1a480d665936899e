/* The lines past which a change warns or fails. */
#ifndef FEATURES_COMPARE_CHANGE_LIMITS_H
#define FEATURES_COMPARE_CHANGE_LIMITS_H

/* Fractions of a row's time. */
struct change_limits {
    double warn, fail;
    double placement; /* how far a time may move with where its operands lie in memory */
};

#endif
