/* The parameters above a view's panels. */
#ifndef TUI_FIELDS_H
#define TUI_FIELDS_H

#include "tui/pane.h"

enum { MAX_FIELDS = 24, MAX_CHOICES = 32 };

struct choices {
    size_t count;
    size_t current; /* `count` if the option has another value, such as a list */
    const char *names[MAX_CHOICES];
    const char *summaries[MAX_CHOICES]; /* one for every name, or all NULL */
};

/* Round numbers to step through: each of `factors` times every power of `base`. */
struct number_steps {
    uint64_t base, factors[3];
};

extern const struct number_steps doubling_steps, decimal_steps;

/*
 * A field needs its names, and either an option or `list` and `choose`. The option's row gives the
 * default, the limits and the choices, and says whether it is a path. The fields that have no
 * option go on a second row, unless the view could not start.
 */
struct field {
    const char *name, *full_name;
    const char *option;               /* as "--rank" */
    const struct number_steps *steps; /* for + and -, or NULL */
    void (*list)(const struct pane *pane, struct choices *choices);
    void (*choose)(struct pane *pane, size_t index);
    bool (*applies)(const struct pane *pane);   /* optional: an axis needs none */
    enum { SIDE_BOTH, SIDE_IN, SIDE_OUT } side; /* of --dim */
};

/* For the axes of a plan, and for --calls. */
extern const struct field workload_field, dim_field, in_field, out_field, rank_field, batch_field,
    adapters_field, dtype_field, adapter_dtype_field, cache_field, threads_field, launch_field,
    calls_field;

/* The fields that affect the current cases and offer a choice. */
struct field_list {
    size_t count;
    const struct field *fields[MAX_FIELDS];
};

struct field_list fields_shown(const struct pane *pane);
void fields_move_focus(struct pane *pane, bool is_forward);

/* Takes the focus off a field that is no longer shown. */
void fields_keep_focus(struct pane *pane);

/* Long values are cut. */
struct quantity field_text(const struct pane *pane, const struct field *field);

/* A count of 0 where any text may be typed. */
struct choices field_choices(const struct pane *pane, const struct field *field);

/* Moves to the next or previous choice or round number. False if the value must be typed. */
bool field_step(struct pane *pane, const struct field *field, bool upward);

/* Changes nothing if it fails. */
bool field_set(struct pane *pane, const struct field *field, const char *text, struct error *error);

#endif
