/* A command's options that own their words, and so can be edited. */
#ifndef OPTIONS_FORM_H
#define OPTIONS_FORM_H

#include "options/line.h"

/* Set the first two, and zero the rest. */
struct form {
    unsigned command;    /* its FOR_ flag */
    const char *implied; /* an option that counts as given even at its default, or NULL */

    /*
     * The line keeps what makes no difference for now: options of other commands, and those that
     * only another workload would take. line_of(&options) has the rest.
     */
    struct option_line line;
    struct options options;
    struct form_words *words;
};

/*
 * Takes a copy of the line, which may borrow from the form. The option `insisted`, unless NULL,
 * is not set aside if it does not suit the rest, but refused.
 */
bool form_derive(const struct form *like, const struct option_line *line, const char *insisted,
                 struct form *form, struct error *error);
void form_free(struct form *form);

/* The form's line with one option changed, or put back to its default by NULL. */
struct option_line form_line_with(const struct form *form, const char *name, const char *text);

#endif
