/* The lines past which a change warns or fails. */
#ifndef FEATURES_COMPARE_ALARM_RULES_H
#define FEATURES_COMPARE_ALARM_RULES_H

/* Fractions of a row's time. */
struct alarm_rules {
    double warn, fail;
    double placement; /* how far a time may move with where its operands lie in memory */
};

#endif
