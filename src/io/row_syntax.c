#include "io/row_syntax.h"

#include <jansson.h>
#include <string.h>

#include "io/formula_guard.h"

/* No other thread has the stream, and most cells are too short to repay a call of fputs(). */
static void put(FILE *stream, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, stream);
}

static void write_csv_text(FILE *stream, const char *text)
{
    const char *const quote = strpbrk(text, ",\"" CELL_SEPARATORS) ? "\"" : "";
    put(stream, quote);
    for (const char *at = text; *at; at++) {
        if (formula_needs_guard(text, at))
            put(stream, "'");
        if (*at == '"')
            put(stream, quote);
        putc_unlocked(*at, stream);
    }
    put(stream, quote);
}

static void write_csv_head(FILE *stream, const struct record *names)
{
    for (size_t i = 0; i < names->count; i++) {
        put(stream, names->cells[i].column);
        put(stream, i + 1 < names->count ? "," : "\r\n");
    }
}

static void write_csv_row(FILE *stream, const struct record *record, bool is_first)
{
    (void)is_first;
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        (cell->type == CELL_TEXT ? write_csv_text : put)(stream, cell->text);
        put(stream, i + 1 < record->count ? "," : "\r\n");
    }
}

static bool needs_no_escapes(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~' || *text == '"' || *text == '\\')
            return false;
    return true;
}

/* Text that is not UTF-8 becomes null. */
static void write_json_text(FILE *stream, const char *text)
{
    if (needs_no_escapes(text)) {
        put(stream, "\"");
        put(stream, text);
        put(stream, "\"");
        return;
    }
    json_t *const string = json_string(text);
    json_dumpf(string ? string : json_null(), stream, JSON_ENCODE_ANY);
    json_decref(string);
}

static void write_json_head(FILE *stream, const struct record *names)
{
    (void)names;
    put(stream, "[");
}

/* Column names need no escapes, and numbers and booleans are already valid JSON. */
static void write_json_row(FILE *stream, const struct record *record, bool is_first)
{
    put(stream, is_first ? "\n{" : ",\n{");
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        put(stream, i > 0 ? ", \"" : "\"");
        put(stream, cell->column);
        put(stream, "\": ");
        if (cell->type == CELL_TEXT)
            write_json_text(stream, cell->text);
        else
            put(stream, cell->type == CELL_UNKNOWN ? "null" : cell->text);
    }
    put(stream, "}");
}

const struct row_syntax row_syntaxes[EXPORT_FORMAT_COUNT] = {
    [EXPORT_CSV] = {"csv", write_csv_head, write_csv_row, ""},
    [EXPORT_JSON] = {"json", write_json_head, write_json_row, "\n]\n"},
};
