/* A network's linear layers with their adapters, on a team of threads. */
#ifndef DECODER_PROJECTOR_H
#define DECODER_PROJECTOR_H

#include "decoder/network.h"
#include "machine/team.h"

struct projector {
    struct team *team; /* NULL for one thread */
    size_t threads;
    struct loraprof_settings settings;
    char *scratch;
    size_t scratch_stride;
};

/* Neighbouring projections of one block, that take the same input. */
struct projections {
    size_t block;
    enum projection first, last;
    size_t rows;
    const uint32_t *choices; /* each row's adapter, or NULL for none */
    const float *x;
    float *const *ys; /* by projection */
};

/* The team, threads and settings must be set. */
void projector_lay_out(struct projector *projector, const struct network_spec *net,
                       struct arena *arena);

void projector_run(const struct projector *projector, const struct network *network,
                   const struct projections *projections);

#endif
