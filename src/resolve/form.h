/* Options that own their texts, so that the screen can edit them. */
#ifndef RESOLVE_FORM_H
#define RESOLVE_FORM_H

#include "options/line.h"
#include "resolve/resolve.h"

/* To make the first form, set the first three members of a zeroed one, and derive from it. */
struct form {
    unsigned command;            /* its FOR_ flag */
    const char *implied;         /* an option that counts as given even at its default, or NULL */
    struct resolve_cache *cache; /* or NULL */
    /*
     * All that the user has set, including options of other commands and those that only another
     * workload takes. options.words.line has just the ones in force.
     */
    struct option_line line;
    struct options options;
    char *texts;
};

/*
 * Makes a form of the same kind as `like` from a copy of the line. Options that do not suit the
 * workload are left out of force, except for `changed` (which may be NULL): that is an error.
 */
bool form_derive(const struct form *like, const struct option_line *line, const char *changed,
                 struct form *form, struct error *error);
void form_free(struct form *form);

/* The form's line with one option changed, or put back to its default by NULL. */
struct option_line form_line_with(const struct form *form, const char *name, const char *text);

#endif
