/* Loading a user's shared library. That runs its code, so only a child process may. */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_FILE_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_FILE_H

#include <loraprof/plugin.h>

#include "workloads/workload.h"

/* Whether the file is a whole shared library, going by its headers. This runs nothing. */
bool plugin_file_check(int descriptor, struct error *error);

/* The library stays loaded. */
const struct loraprof_plugin *plugin_file_load(const struct plugin_source *source,
                                               struct error *error);

#endif
