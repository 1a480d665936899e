#include "tui/station.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

struct engine_config station_config(const struct options *common, const struct options *own)
{
    struct engine_config config = own->engine;
    config.workers = size_min(config.workers, plan_count(&own->plan));
    config.sysroot = common->engine.sysroot;
    config.sensor = common->engine.sensor;
    return config;
}

bool station_serves(const struct station *station, const struct engine_config *config)
{
    const size_t most_threads = config->workers > 1 ? 1 : engine_cpus(station->engine);
    return config->device == station->config.device && config->workers == station->config.workers &&
           config->threads <= most_threads && strcmp(config->sysroot, station->sysroot.text) == 0 &&
           strcmp(config->sensor ? config->sensor : "", station->sensor.text) == 0;
}

struct station *station_open(const struct engine_config *config, struct error *error)
{
    struct station *const station =
        error_calloc(sizeof *station + config->workers * sizeof *station->slots, error);
    if (!station)
        return NULL;
    text_copy(station->sysroot.text, sizeof station->sysroot.text, config->sysroot);
    text_copy(station->sensor.text, sizeof station->sensor.text,
              config->sensor ? config->sensor : "");
    station->config = *config;
    station->config.sysroot = station->sysroot.text;
    station->config.sensor = config->sensor ? station->sensor.text : NULL;
    station->engine = engine_open(&station->config, error);
    if (station->engine)
        return station;
    free(station);
    return NULL;
}

void station_close(struct station *station)
{
    if (station)
        engine_close(station->engine);
    free(station);
}
