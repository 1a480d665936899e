#include "tui/session/case_logs.h"

#include <string.h>

#include "base/path.h"

static bool use_file(struct case_logs *logs, struct ui *ui, const struct options *options,
                     enum export_format format, struct error *error)
{
    const char *const path = options->exports[format];
    struct exporter *const old = logs->files[format];
    if (old ? path && strcmp(path, old->path) == 0 : !path)
        return true;
    if (path && exporter_path_is_standard(path))
        return FAIL(error, "the screen needs standard output: give a file");
    for (size_t i = 0; path && i < EXPORT_FORMAT_COUNT; i++)
        if (logs->files[i] && path_is_same_file(logs->files[i]->path, path))
            return FAIL(error, "%.300s is being written already: choose another name", path);
    struct exporter *const log = path ? exporter_open(path, format, options->force, error) : NULL;
    if (path && !log)
        return false;
    logs->files[format] = log;
    if (old && !exporter_close(old, &logs->lost_rows))
        ui_warn(ui, "%s", logs->lost_rows.message);
    return true;
}

bool case_logs_follow(struct case_logs *logs, struct ui *ui, const struct options *options,
                      struct error *error)
{
    return use_file(logs, ui, options, EXPORT_CSV, error) &&
           use_file(logs, ui, options, EXPORT_JSON, error);
}

void case_logs_write(struct case_logs *logs, struct ui *ui, const struct case_rows *rows)
{
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (logs->files[i] && !exporter_write(logs->files[i], columns_of(rows), &logs->lost_rows))
            ui_warn(ui, "%s. The results are still here: e exports them.", logs->lost_rows.message);
}

bool case_logs_close(struct case_logs *logs, struct error *error)
{
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (logs->files[i])
            exporter_close(logs->files[i], &logs->lost_rows);
    *error = logs->lost_rows;
    return !*error->message;
}
