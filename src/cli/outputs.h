/* Helpers for --csv, --json and --markdown, and the warning about a weak BLAS. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "cli/commands.h"
#include "report/print.h"

/* True if an export would take standard output. */
bool outputs_take_standard(const struct options *options);

/* On standard output; or on standard error, for the notes, if an export takes that. */
bool outputs_open_printer(const struct options *options, struct printer *printer,
                          struct error *error);

/*
 * Returns `status`, unless it fails. Bad usage gets no document. `facts` is NULL for a command that
 * has not read them.
 */
enum status outputs_close_printer(const struct options *options, struct printer *printer,
                                  const struct device_facts *facts, enum status status);

/* Closes those exporters, one for each format, that are not NULL. It gives the last error. */
bool outputs_close(struct exporter *const *exporters, struct error *error);

/* Refuses early a file that outputs_save() would not overwrite. It changes no file. */
bool outputs_check_free(const struct options *options, struct error *error);

/* For a command that has all its rows at once: writes them to each export that was asked for. */
enum status outputs_save(const struct options *options, struct records records);

/*
 * Warns on standard error if the BLAS is a weak baseline. Returns the facts, without those of the
 * BLAS if no case of the plan uses it. `plan` may be NULL.
 */
struct device_facts outputs_announce(const struct plan *plan, const struct device_facts *facts);

#endif
