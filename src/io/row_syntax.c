#include "io/row_syntax.h"

#include <jansson.h>
#include <string.h>

#include "io/formula_guard.h"

static void write_csv_text(FILE *stream, const char *text)
{
    const char *const quote = strpbrk(text, ",\"" CELL_SEPARATORS) ? "\"" : "";
    fputs_unlocked(quote, stream);
    for (const char *at = text; *at; at++) {
        if (formula_needs_guard(text, at))
            fputs_unlocked("'", stream);
        if (*at == '"')
            fputs_unlocked(quote, stream);
        putc_unlocked(*at, stream);
    }
    fputs_unlocked(quote, stream);
}

static void write_csv_head(FILE *stream, const struct record *names)
{
    for (size_t i = 0; i < names->count; i++) {
        fputs_unlocked(names->cells[i].column, stream);
        fputs_unlocked(i + 1 < names->count ? "," : "\r\n", stream);
    }
}

static void write_csv_row(FILE *stream, const struct record *record, bool is_first)
{
    (void)is_first;
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        if (cell->type == CELL_TEXT)
            write_csv_text(stream, cell->text);
        else
            fputs_unlocked(cell->text, stream);
        fputs_unlocked(i + 1 < record->count ? "," : "\r\n", stream);
    }
}

/* Text that is not UTF-8 becomes null. */
static void write_json_text(FILE *stream, const char *text)
{
    json_t *const string = json_string(text);
    json_dumpf(string ? string : json_null(), stream, JSON_ENCODE_ANY);
    json_decref(string);
}

static void write_json_head(FILE *stream, const struct record *names)
{
    (void)names;
    fputs_unlocked("[", stream);
}

/* Column names need no escapes, and numbers and booleans are already valid JSON. */
static void write_json_row(FILE *stream, const struct record *record, bool is_first)
{
    fputs_unlocked(is_first ? "\n{" : ",\n{", stream);
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        fputs_unlocked(i > 0 ? ", \"" : "\"", stream);
        fputs_unlocked(cell->column, stream);
        fputs_unlocked("\": ", stream);
        if (cell->type == CELL_TEXT)
            write_json_text(stream, cell->text);
        else
            fputs_unlocked(cell->type == CELL_UNKNOWN ? "null" : cell->text, stream);
    }
    fputs_unlocked("}", stream);
}

const struct row_syntax row_syntaxes[EXPORT_FORMAT_COUNT] = {
    [EXPORT_CSV] = {"csv", write_csv_head, write_csv_row, ""},
    [EXPORT_JSON] = {"json", write_json_head, write_json_row, "\n]\n"},
};
