#include "formats/rows.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. */
static void write_csv_text(FILE *stream, const char *text)
{
    const bool quoted = strpbrk(text, ",\"\r\n");
    if (quoted)
        fputc('"', stream);
    if (strchr("=+-@\t\r", text[0]))
        fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    if (quoted)
        fputc('"', stream);
}

static void write_csv_head(FILE *stream, const struct record *names)
{
    for (size_t i = 0; i < names->count; i++)
        fprintf(stream, "%s%s", names->cells[i].column, i + 1 < names->count ? "," : "\r\n");
}

static bool write_csv_row(FILE *stream, const struct record *record, bool is_first)
{
    (void)is_first;
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        if (cell->type == CELL_TEXT)
            write_csv_text(stream, cell->text);
        else
            fputs(cell->text, stream);
        fputs(i + 1 < record->count ? "," : "\r\n", stream);
    }
    return true;
}

static json_t *json_of(const struct record_cell *cell)
{
    switch (cell->type) {
    case CELL_UNKNOWN:
        return json_null();
    case CELL_TEXT: {
        json_t *const string = json_string(cell->text);
        return string ? string : json_null(); /* it was not UTF-8 */
    }
    default:
        return json_loads(cell->text, JSON_DECODE_ANY, NULL);
    }
}

static void write_json_head(FILE *stream, const struct record *names)
{
    (void)names;
    fputc('[', stream);
}

static bool write_json_row(FILE *stream, const struct record *record, bool is_first)
{
    json_t *const object = json_object();
    bool whole = object;
    for (size_t i = 0; whole && i < record->count; i++)
        whole =
            json_object_set_new(object, record->cells[i].column, json_of(&record->cells[i])) == 0;
    fputs(is_first ? "\n" : ",\n", stream);
    whole = whole && json_dumpf(object, stream, JSON_REAL_PRECISION(12)) == 0;
    json_decref(object);
    return whole;
}

const struct row_syntax row_syntaxes[EXPORT_FORMAT_COUNT] = {
    [EXPORT_CSV] = {"csv", write_csv_head, write_csv_row, ""},
    [EXPORT_JSON] = {"json", write_json_head, write_json_row, "\n]\n"},
};
