#include "io/record.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static struct record_cell *add(struct record *record, const char *column, bool known,
                               enum cell_type type)
{
    struct record_cell *const cell = &record->cells[record->count++];
    cell->column = column;
    cell->type = known ? type : CELL_UNKNOWN;
    cell->text[0] = '\0';
    return known ? cell : NULL;
}

void record_text(struct record *record, const char *column, const char *value)
{
    struct record_cell *const cell = add(record, column, value && *value, CELL_TEXT);
    if (cell)
        text_copy(cell->text, sizeof cell->text, value);
}

void record_count(struct record *record, const char *column, bool known, uint64_t value)
{
    struct record_cell *const cell = add(record, column, known, CELL_LITERAL);
    if (cell)
        text_format(cell->text, sizeof cell->text, "%" PRIu64, value);
}

/* Six significant digits. Large values are written in full, while they fit a 64-bit integer. */
void record_real(struct record *record, const char *column, double value)
{
    struct record_cell *const cell = add(record, column, isfinite(value), CELL_LITERAL);
    const bool is_large = fabs(value) >= 1e5 && fabs(value) < 1e18;
    if (cell)
        text_format(cell->text, sizeof cell->text, is_large ? "%.0f" : "%.6g", value);
}

void record_whole(struct record *record, const char *column, double value)
{
    record_count(record, column, !isnan(value), (uint64_t)fmin(value, 0x1p63));
}

void record_amount(struct record *record, const char *column, double value)
{
    record_count(record, column, value > 0, value > 0 ? (uint64_t)value : 0);
}

void record_boolean(struct record *record, const char *column, bool known, bool value)
{
    struct record_cell *const cell = add(record, column, known, CELL_LITERAL);
    if (cell)
        text_copy(cell->text, sizeof cell->text, value ? "true" : "false");
}

void record_format(struct record *record)
{
    record_count(record, "format", true, EXPORT_FORMAT_VERSION);
}

void record_time(struct record *record, time_t time)
{
    char text[32];
    struct tm utc;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &utc));
    record_text(record, "time_utc", text);
}
