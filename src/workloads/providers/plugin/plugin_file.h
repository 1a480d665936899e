/* Loading a user's shared library. That runs its code, so only a child process may. */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_FILE_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_FILE_H

#include <loraprof/plugin.h>

#include "workloads/workload.h"

/* What it defines. All but `plugin` may be NULL. */
struct plugin_library {
    const struct loraprof_plugin *plugin;
    loraprof_backward_kernel *backward;
    const struct loraprof_knob *knobs;
};

/* A descriptor of a plugin of either kind, for close(); or -1. */
int plugin_file_open(const struct plugin_source *source, struct error *error);

/* The library stays loaded. */
bool plugin_file_load(const struct plugin_source *source, struct plugin_library *library,
                      struct error *error);

#endif
