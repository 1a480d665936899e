/* The settings that a plugin declares for the tuner, and a choice among their values. */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_KNOBS_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_KNOBS_H

#include <loraprof/plugin.h>

/* "NAME=VALUE" fits a struct quantity, and a value has room for any int. */
enum { KNOB_NAME_SIZE = 20, KNOB_LABEL_SIZE = 12 };

struct plugin_knobs {
    size_t count;
    struct plugin_knob {
        char name[KNOB_NAME_SIZE];
        size_t value_count;
        char labels[LORAPROF_MAX_KNOB_VALUES][KNOB_LABEL_SIZE];
    } list[LORAPROF_MAX_KNOBS];
};

/* For each knob, the index of a value. Zeroed gives the plugin's defaults. */
struct plugin_choices {
    uint8_t indices[LORAPROF_MAX_KNOBS];
};

#endif
