/* Every option, for parsing and for help. */
#ifndef OPTIONS_TABLE_H
#define OPTIONS_TABLE_H

#include "options/options.h"
#include "options/values.h"

struct option_row {
    const char *name;     /* with its dashes */
    const char *argument; /* as help shows it; NULL for a switch */
    const char *fallback; /* the default, as a user would type it; or NULL */
    unsigned commands;
    const char *help;

    /* Rows are parsed in the table's order, so one may depend on those above it. */
    value_parser *parse; /* NULL for an option that is acted on before parsing */
    size_t field;        /* the offset in struct options of what `parse` sets */
    struct limits limits;
    const char *const *names; /* the choices, where there are some */
    unsigned name_count;

    bool repeats;        /* each use adds to the last; otherwise the last one counts */
    const char *heading; /* that help prints above this row */
};

extern const struct option_row option_table[];
extern const size_t option_count;

/* NULL if there is no such option. The name includes its dashes. */
const struct option_row *option_named(const char *name);

bool option_takes_path(const struct option_row *row);

/* The row's default, unless the command has one of its own. */
const char *option_fallback(const struct option_row *row, unsigned command);

#endif
