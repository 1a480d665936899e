/* All the probes of one machine, with their states. One thread at a time may use it. */
#ifndef MACHINE_PANEL_H
#define MACHINE_PANEL_H

#include "base/path.h"
#include "machine/probe.h"

struct panel {
    struct board board;
    struct path sysroot, sensor; /* the board's configuration points here */
    struct clock clock;
    void **states;
};

/* The panel starts zeroed, must not move, and needs closing even after a failure. */
bool panel_open(struct panel *panel, const struct monitor_config *config, struct error *error);
void panel_close(struct panel *panel);

/* Fills in the board. */
void panel_read(struct panel *panel, bool is_poll);

/* Unless the sample is an edge's, it must follow the panel_read() of its tick or poll. */
void panel_sample(struct panel *panel, struct sample *sample);

#endif
