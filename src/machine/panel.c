#include "machine/panel.h"

#include <stdlib.h>

#include "base/text.h"

static void keep_config(struct panel *panel, const struct monitor_config *config)
{
    struct monitor_config *const kept = &panel->board.config;
    *kept = *config;
    panel->clock = *config->clock;
    kept->clock = &panel->clock;
    text_copy(panel->sysroot.text, sizeof panel->sysroot.text, config->sysroot);
    kept->sysroot = panel->sysroot.text;
    if (config->sensor) {
        text_copy(panel->sensor.text, sizeof panel->sensor.text, config->sensor);
        kept->sensor = panel->sensor.text;
    }
}

bool panel_open(struct panel *panel, const struct monitor_config *config, struct error *error)
{
    if (config->sysroot[0] && !path_is_folder(config->sysroot))
        return FAIL(error, "--sysroot '%.300s' is not a folder: give one that holds sys/ or proc/",
                    config->sysroot);
    keep_config(panel, config);
    panel->states = error_calloc(probe_count * sizeof *panel->states, error);
    for (size_t i = 0; panel->states && i < probe_count; i++) {
        panel->states[i] = error_calloc(size_max(probes[i]->state_bytes, 1), error);
        if (!panel->states[i] ||
            (probes[i]->open && !probes[i]->open(panel->states[i], &panel->board.config, error)))
            return false;
    }
    return panel->states != NULL;
}

void panel_close(struct panel *panel)
{
    for (size_t i = 0; panel->states && i < probe_count; i++) {
        if (panel->states[i] && probes[i]->close)
            probes[i]->close(panel->states[i]);
        free(panel->states[i]);
    }
    free(panel->states);
}

void panel_read(struct panel *panel, bool is_poll)
{
    panel->board.is_poll = is_poll;
    for (size_t i = 0; i < probe_count; i++) {
        if (!is_poll && !probes[i]->is_cheap)
            continue;
        panel->board.now_ns = clock_now(&panel->clock);
        probes[i]->read(panel->states[i], &panel->board);
    }
    if (is_poll)
        readings_record(&panel->board.readings);
}

void panel_sample(struct panel *panel, struct sample *sample)
{
    for (size_t i = 0; i < probe_count; i++) {
        if (!probes[i]->sample || (sample->moment == AT_TICK && !probes[i]->is_cheap))
            continue;
        panel->board.now_ns = clock_now(&panel->clock);
        probes[i]->sample(panel->states[i], &panel->board, sample);
    }
}
