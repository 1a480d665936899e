/*
 * Users' kernels in a case: their operands, their state, and checked calls to them. Their weights
 * and inputs are read-only, and all their operands are fenced, so a stray access is blamed on the
 * plugin that made it.
 */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGINS_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGINS_H

#include <stdbool.h>
#include <stddef.h>

/* For a crash's report: the function of a plugin that was entered last, as "prepare", or NULL. */
const char *plugins_running_function(void);

/* And what a fault on this address means, as "it wrote to B, ...". False if it is no operand's. */
bool plugins_explain_fault(const void *address, char *text, size_t size);

#endif
