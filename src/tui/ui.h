/* All that the screen shows. Keys change it, the session feeds it, and views only read it. */
#ifndef TUI_UI_H
#define TUI_UI_H

#include "tui/fields.h"

/* What a key needs done beyond the screen. */
enum request {
    REQUEST_NOTHING,
    REQUEST_RUN,   /* the case that the fields describe */
    REQUEST_MODES, /* `paused` or `watching` has changed */
    REQUEST_EXPORT,
    REQUEST_REPAINT,
    REQUEST_QUIT,
};

enum dialog_kind { DIALOG_NONE, DIALOG_HELP, DIALOG_VALUE, DIALOG_EXPORT };

struct dialog {
    enum dialog_kind kind;
    char typed[40];
    enum export_format format;
    struct error fault; /* why the last Enter did not close it, or empty */
};

/* Shown until the next key. */
struct notice {
    char text[sizeof(struct error)];
    bool is_warning;
};

/* It holds a snapshot: keep it off the stack. */
struct ui {
    const struct options *options;
    const struct device_facts *facts;
    struct fields fields;
    enum field focus;
    size_t selected; /* a row of the table */
    bool paused, watching;
    struct dialog dialog;
    struct notice notice;
    struct machine_readings machine;
    struct snapshot snapshot;
};

/* `cpus` are those that the process may use. */
void ui_init(struct ui *ui, const struct options *options, const struct device_facts *facts,
             size_t cpus);

/* Drops the last case's results, and gives the case that the fields describe. */
void ui_begin_case(struct ui *ui, struct case_spec *spec);

__attribute__((format(printf, 3, 4))) void ui_notify(struct ui *ui, bool is_warning,
                                                     const char *format, ...);

static inline bool ui_has_field(const struct ui *ui, enum field field)
{
    return fields_apply(&ui->fields, field, &ui->snapshot.result);
}

static inline bool ui_is_idle(const struct ui *ui)
{
    return ui->snapshot.result.phase == PHASE_DONE || ui->snapshot.result.phase == PHASE_PAUSED;
}

#endif
