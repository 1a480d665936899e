/* The times that a load pairs between its sides, round by round. */
#ifndef FEATURES_LOAD_MEASURE_H
#define FEATURES_LOAD_MEASURE_H

enum load_measure {
    MEASURE_DECODING, /* between a request's tokens */
    MEASURE_PROMPT,   /* for a token of its prompt */

    /* These are paired only where a round has whole requests. */
    MEASURE_FIRST_TOKEN,
    /* For a generated token: a turn's time; or at a rate, the requests' own, with waits. */
    MEASURE_THROUGHPUT,
    MEASURE_COUNT
};

#endif
