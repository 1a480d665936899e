/* What every command that measures does with its exports and its warning. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "cli/commands.h"

/* True if an export would take standard output. Opening one there would write its header. */
bool outputs_take_standard(const struct options *options);

/* Closes the exporters, by format, that are not NULL. The error is the last. */
bool outputs_close(struct exporter *const *exporters, struct error *error);

/* For a command that has all its rows at once: writes them to each export that was asked for. */
enum status outputs_save(const struct options *options, column_namer *columns,
                         struct records records);

/*
 * Warns on standard error of a weak BLAS. Returns the facts that bear on the plan: without the
 * library's, if no case uses it. With no plan, it is taken to be used.
 */
struct device_facts outputs_announce(const struct plan *plan, const struct device_facts *facts);

#endif
