/* Module names, chosen as PEFT chooses them: by names, or by Python's regular expressions. */
#ifndef MODEL_READ_NAME_SET_H
#define MODEL_READ_NAME_SET_H

#include <jansson.h>

#include "base/error.h"

enum pattern_scope {
    WHOLE_NAME,
    NAME_ENDING,   /* from the name's start or a dot */
    NAME_PART,     /* the module itself, or one that holds it */
    BEFORE_NUMBER, /* the first part that a number follows; that number is its value */
};

/* Zeroed means empty. */
struct name_set {
    json_t *names; /* maps each name to whether it has matched */
    struct patterns *patterns;
};

/* A name matches a module's whole name, or its end after a dot. */
bool name_set_add_name(struct name_set *set, const char *name, size_t length, struct error *error);

/* The text must outlive the set. */
bool name_set_add_pattern(struct name_set *set, const char *text, enum pattern_scope scope,
                          double value, struct error *error);

/*
 * Gives 1 if a name matches, or else the value of the first pattern that does, or else NaN. Sets
 * `fault` when matching has taken too many steps, for this module or for all so far. While that is
 * set, no pattern is tried.
 */
double name_set_find(struct name_set *set, const char *module, struct error *fault);

/* Whether the set has exactly this name. If so, the name is marked as matched. */
bool name_set_lists(struct name_set *set, const char *name);

bool name_set_is_empty(const struct name_set *set);

/* Counts the names that have matched nothing yet, and writes them with commas between. */
size_t name_set_unmatched(const struct name_set *set, char *text, size_t size);

void name_set_free(struct name_set *set);

#endif
