/* A watched case's timelines, joined across reloads and second tries, in fixed memory. */
#ifndef ADVICE_CHRONICLE_H
#define ADVICE_CHRONICLE_H

#include "engine/result.h"

enum { CHRONICLE_MOMENTS = 600 };

enum moment_mark { MOMENT_DISTURBED, MOMENT_COOLING, MOMENT_RELOADED, MOMENT_MARK_COUNT };

/* A period, or a break between two. NaN stands for unknown. */
struct moment {
    double seconds; /* pauses included, but not set-up */
    double celsius;
    unsigned marks; /* a bit for each */
    struct period_latency ns[MAX_VARIANTS];
};

/* Zeroed means empty. */
struct chronicle {
    char names[MAX_VARIANTS][VARIANT_NAME_SIZE]; /* of the moments' columns */
    size_t count;
    struct moment moments[CHRONICLE_MOMENTS]; /* the newest, oldest first */

    /* What it has taken of the try that is running. */
    struct chronicle_try {
        double start_s, period_s, cooled_s;
        uint64_t rounds;
        unsigned disturbances;
    } try;
};

/* Call this as a case begins, with a bit for each mark that explains why. */
void chronicle_begin(struct chronicle *chronicle, unsigned marks);

/* Takes each of that case's results. */
void chronicle_note(struct chronicle *chronicle, const struct case_result *result);

/* The column of a row's name, or MAX_VARIANTS if it has none. */
size_t chronicle_column(const struct chronicle *chronicle, const char *name);

#endif
