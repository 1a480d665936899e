/* Asks a server what it is, and which model and adapters it has. No question changes its state. */
#ifndef FEATURES_LOAD_SERVER_DISCOVER_H
#define FEATURES_LOAD_SERVER_DISCOVER_H

#include "features/load/server/server.h"

/* Fills in the server's second half anew. Free `adapters` afterwards, even after a failure. */
bool server_discover(struct server *server, struct fault *fault);

/*
 * What each kind of server offers is gathered as one array. An entry has a "name", and may have a
 * "path". An adapter's also has its "parent", and llama-server's an "id" and a "scale".
 */
bool ollama_list_models(struct server *server, json_t *offers, struct fault *fault);

/* True if the names are the same, but for a ":latest" that `wanted` may leave out. */
bool ollama_name_matches(const char *name, const char *wanted);

#endif
