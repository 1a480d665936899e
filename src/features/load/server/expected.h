/* What a server's adapter should cost: by its size, and on our own decoder. */
#ifndef FEATURES_LOAD_SERVER_EXPECTED_H
#define FEATURES_LOAD_SERVER_EXPECTED_H

#include "features/load/load_result.h"
#include "features/load/server/server.h"
#include "features/load/target.h"

/* From the files that the options name, or else those that a server on this machine names. */
struct expected_cost expected_shares(const struct load_spec *spec, const struct server *server);

/* Adds our decoder's figure to the result, if the server is on this CPU and the model fits. */
void expected_run_decoder(struct load_result *result, const struct server *server,
                          const struct load_host *host);

#endif
