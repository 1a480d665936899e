/* An engine, what it was opened for, and what each of its workers is doing. */
#ifndef TUI_STATION_H
#define TUI_STATION_H

#include "base/path.h"
#include "options/options.h"

struct station {
    struct engine *engine;
    struct engine_config config;
    struct path sysroot, sensor; /* that the config points to */
    struct slot {
        bool is_busy;
        struct case_result result; /* the newest */
    } slots[];
};

/* The engine that a view's options need, with the sensors of the common ones. */
struct engine_config station_config(const struct options *common, const struct options *own);

/* False also for threads that the engine cannot have, so that station_open() says why. */
bool station_serves(const struct station *station, const struct engine_config *config);

struct station *station_open(const struct engine_config *config, struct error *error);
void station_close(struct station *station);

#endif
