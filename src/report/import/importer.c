#include "report/import/importer.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/lines.h"
#include "io/record.h"

enum { MOST_CELLS = 1024 };

struct cells {
    size_t count;
    const char *at[MOST_CELLS];
};

/* One header of an export, which tells how to read the rows under it. */
struct saved_table {
    size_t line;                      /* of the header; 0 before there is one */
    size_t named_cells, header_cells; /* up to the header's last name; and in all */
    const struct saved_column *columns[MOST_CELLS];
    const struct saved_column *missing; /* a required column that is absent */
    size_t format_cell;                 /* or SIZE_MAX */
    char delimiter;
    char decimal; /* 0 until a number shows it */
    struct saved_row blank, last_baseline;
};

static enum saved_kind kind_of(const struct cells *header)
{
    for (enum saved_kind kind = 0; kind < SAVED_KIND_COUNT; kind++) {
        const struct saved_column *const mark = saved_column_find(kind, saved_schemas[kind].mark);
        for (size_t i = 0; i < header->count; i++)
            if (saved_column_find(kind, header->at[i]) == mark)
                return kind;
    }
    return SAVED_RUN;
}

/* Whether the cells name several of our columns. */
static bool saved_table_is_header(const struct cells *cells)
{
    const enum saved_kind kind = kind_of(cells);
    size_t known = 0;
    for (size_t i = 0; i < cells->count; i++)
        known += saved_column_find(kind, cells->at[i]) != NULL;
    return known >= 3;
}

static size_t count_to_last_filled(const struct cells *cells)
{
    size_t count = cells->count;
    while (count > 0 && !cells->at[count - 1][0])
        count--;
    return count;
}

static bool saved_table_start(struct saved_table *table, const struct cells *header, char delimiter,
                              size_t line, struct error *error)
{
    *table = (struct saved_table){
        .line = line,
        .named_cells = count_to_last_filled(header),
        .header_cells = header->count,
        .format_cell = SIZE_MAX,
        .delimiter = delimiter,
    };
    saved_row_clear(&table->blank);
    table->blank.kind = kind_of(header);
    const struct saved_schema *const schema = &saved_schemas[table->blank.kind];
    bool is_present[MAX_SAVED_COLUMNS] = {false};
    for (size_t i = 0; i < table->named_cells; i++) {
        const struct saved_column *const column =
            saved_column_find(table->blank.kind, header->at[i]);
        if (!column)
            continue;
        if (is_present[column - schema->columns])
            return FAIL(error, "two columns are named %s: delete or rename one", column->name);
        is_present[column - schema->columns] = true;
        table->columns[i] = column;
        if (column == &schema->columns[0])
            table->format_cell = i;
    }
    for (size_t i = 0; i < schema->count && !table->missing; i++)
        if (schema->columns[i].need & NEED_COLUMN && !is_present[i])
            table->missing = &schema->columns[i];
    return true;
}

static char decimal_of(const struct saved_table *table)
{
    return table->decimal == ',' ? ',' : '.';
}

/* Checked first, since a later format may differ in any other way. */
static bool check_format(const struct saved_table *table, const struct cells *cells,
                         struct error *error)
{
    double format;
    if (table->format_cell >= cells->count ||
        !saved_number_read(cells->at[table->format_cell], decimal_of(table), &format) ||
        format <= EXPORT_FORMAT_VERSION)
        return true;
    return FAIL(error,
                "this is format %g, and this loraprof reads up to format %d: use a newer "
                "loraprof",
                format, EXPORT_FORMAT_VERSION);
}

static bool check_shape(const struct saved_table *table, const struct cells *cells,
                        struct error *error)
{
    const struct saved_schema *const schema = &saved_schemas[table->blank.kind];
    if (table->missing && strcmp(table->missing->name, schema->mark) == 0)
        return FAIL(error,
                    "the header on line %zu has no column %s: give a whole export of run, model, "
                    "load or the screen. Those of check, --train and --choose are not read",
                    table->line, schema->mark);
    if (table->missing)
        return FAIL(error,
                    "the header on line %zu has no column %s: give a whole export of "
                    "`loraprof %s` or the screen",
                    table->line, table->missing->name, schema->command);
    if (cells->count < table->named_cells)
        return FAIL(error,
                    "the row is cut off after %zu of its %zu cells: delete it, or copy the "
                    "file again",
                    cells->count, table->named_cells);
    return count_to_last_filled(cells) <= table->header_cells ||
           FAIL(error,
                "the row has %zu cells for the %zu columns of line %zu: look for two rows on "
                "one line, or a '%c' in a cell without quotes",
                cells->count, table->header_cells, table->line, table->delimiter);
}

/*
 * Sets the decimal mark from the first number that can be read only one way. Fails if the row has
 * only numbers such as 1.234 or 1,234, which can be read both ways.
 */
static bool find_decimal(struct saved_table *table, const struct cells *cells, struct error *error)
{
    const char *ambiguous = NULL;
    for (size_t i = 0; i < table->named_cells && !table->decimal; i++) {
        const struct saved_column *const column = table->columns[i];
        if (!column || !saved_column_is_number(column) || !strpbrk(cells->at[i], ".,") ||
            strpbrk(cells->at[i], "eE"))
            continue;
        struct saved_row unused;
        const bool with_point = saved_column_read(column, cells->at[i], '.', &unused, error);
        const bool with_comma = saved_column_read(column, cells->at[i], ',', &unused, error);
        if (with_point != with_comma)
            table->decimal = with_point ? '.' : ',';
        else if (with_point && (table->delimiter != ',' || strchr(cells->at[i], ',')))
            ambiguous = cells->at[i];
    }
    return table->decimal || !ambiguous ||
           FAIL(error,
                "nothing shows whether '%.40s' has decimals or thousands: save the file "
                "with all decimals, and no thousands separators",
                ambiguous);
}

static bool is_same_case(const struct saved_row *a, const struct saved_row *b)
{
    return a->in == b->in && a->out == b->out && a->rank == b->rank && a->batch == b->batch &&
           a->cache == b->cache && strcmp(a->workload, b->workload) == 0 &&
           strcmp(a->time_utc, b->time_utc) == 0 && strcmp(a->baseline, b->baseline) == 0;
}

/*
 * A spreadsheet that expects decimal commas reads 1.03619 as 103619, and saves that. The times are
 * mostly whole numbers and survive, so the speedup then far exceeds their ratio.
 */
static bool check_speedup(struct saved_table *table, const struct saved_row *row,
                          struct error *error)
{
    if (strcmp(row->impl, row->baseline) == 0)
        table->last_baseline = *row;
    const double ratio_of_times = table->last_baseline.ns.median / row->ns.median;
    if (row->speedup.value > 50 * ratio_of_times && is_same_case(row, &table->last_baseline))
        return FAIL(error,
                    "speedup is %g, but the times give %.3g, as when a spreadsheet takes "
                    "decimal points for thousands: import the export with English number formats",
                    row->speedup.value, ratio_of_times);
    return true;
}

/* The same mishap in the other exports, whose figures then contradict each other. */
static bool check_figures(const struct saved_row *row, struct error *error)
{
    const struct saved_load *const load = &row->load;
    const char *column = NULL;
    if (1 + row->overhead_pct.value / 100 > 50 * row->model.adapted_ns / row->model.base_ns.value)
        column = "overhead_pct";
    else if (load->itl_p50_ms > 50 * 1000 * load->seconds && load->seconds > 0)
        column = "itl_p50_ms";
    else if (load->tokens_per_s * load->seconds > 50 * load->tokens && load->seconds > 0.5)
        column = "tokens_per_s or seconds";
    return !column ||
           FAIL(error,
                "%s is far too large for the row's other figures, as when a spreadsheet takes "
                "decimal points for thousands: import the export with English number formats",
                column);
}

/* The error does not name the row's line. */
static bool saved_table_read(struct saved_table *table, const struct cells *cells,
                             struct saved_row *row, struct error *error)
{
    if (!check_format(table, cells, error) || !check_shape(table, cells, error) ||
        !find_decimal(table, cells, error))
        return false;
    *row = table->blank;
    const char decimal = decimal_of(table);
    for (size_t i = 0; i < table->named_cells; i++)
        if (table->columns[i] &&
            !saved_column_read(table->columns[i], cells->at[i], decimal, row, error))
            return false;
    if (row->error.message[0])
        row->stop = STOP_ERROR;
    return row->kind == SAVED_RUN ? check_speedup(table, row, error) : check_figures(row, error);
}

struct importer {
    row_taker *take;
    void *context;
    size_t rows;
    struct lines lines;
    struct saved_table table;

    /* The record being parsed. It spans several lines if a quoted cell does. */
    struct csv_parser parser;
    size_t first_line, bytes;
    bool is_in_quotes;
    struct cells cells;
    char text[2 * LONGEST_LINE];
    size_t used;
};

static void add_cell(void *cell, size_t length, void *context)
{
    struct importer *const importer = context;
    if (importer->cells.count == MOST_CELLS)
        return;
    char *const text = importer->text + importer->used;
    if (length > 0)
        memcpy(text, cell, length);
    text[length] = '\0';
    importer->used += length + 1;
    importer->cells.at[importer->cells.count++] = text;
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    ((struct importer *)context)->is_in_quotes = false;
}

static void start_record(struct importer *importer, char delimiter, size_t line)
{
    csv_fini(&importer->parser, NULL, NULL, NULL);
    csv_set_delim(&importer->parser, (unsigned char)delimiter);
    importer->first_line = line;
    importer->cells.count = importer->used = importer->bytes = 0;
}

static void split_line(struct importer *importer, const struct line *line)
{
    importer->is_in_quotes = true;
    importer->bytes += line->length + 1;
    csv_parse(&importer->parser, line->text, line->length, add_cell, end_record, importer);
    csv_parse(&importer->parser, "\n", 1, add_cell, end_record, importer);
}

/* The delimiter that splits the line into our column names, or 0. `cells` then holds them. */
static char split_header(struct importer *importer, const struct line *line)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        start_record(importer, *delimiter, line->number);
        split_line(importer, line);
        importer->is_in_quotes = false;
        if (saved_table_is_header(&importer->cells))
            return *delimiter;
    }
    return 0;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += isdigit((unsigned char)*text) != 0;
    return count;
}

/* Lines above the first header are skipped, unless they look like results. */
static bool check_preamble(const struct line *line, struct error *error)
{
    if (text_starts_with(line->text, "{\"") || text_starts_with(line->text, "[{"))
        return FAIL(error, "this is JSON: give the file that --csv writes");
    return count_digits(line->text) < 80 ||
           FAIL(error, "no header stands above these numbers: put the export's first line back");
}

/*
 * An empty row, or a title between concatenated files. A row that was cut off in its first cell
 * also has one cell, but starts with a digit or has no line end.
 */
static bool is_blank_or_title(const struct cells *cells, const struct line *line)
{
    size_t filled = 0;
    for (size_t i = 0; i < cells->count; i++)
        filled += cells->at[i][0] != '\0';
    return filled == 0 || (filled == 1 && line->is_ended && !isdigit((unsigned char)*line->text));
}

static bool take_record(struct importer *importer, const struct line *line, struct error *error)
{
    struct saved_table *const table = &importer->table;
    struct saved_row row;
    const bool is_complete_row = table->line > 0 && !importer->is_in_quotes;
    if (is_complete_row && saved_table_read(table, &importer->cells, &row, error)) {
        row.line = importer->first_line;
        importer->rows++;
        return importer->take(importer->context, &row, error);
    }
    if (table->line > 0 && importer->is_in_quotes)
        return true;
    if (importer->first_line < line->number)
        return false;
    const bool may_skip = is_complete_row && is_blank_or_title(&importer->cells, line);
    const char delimiter = split_header(importer, line);
    if (delimiter)
        return saved_table_start(table, &importer->cells, delimiter, line->number, error);
    return is_complete_row ? may_skip : check_preamble(line, error);
}

static bool fail_in_quotes(const struct importer *importer, struct error *error)
{
    return FAIL(error,
                "line %zu: a quoted cell never ends, as in a row that was cut off: delete "
                "the row, or copy the file again",
                importer->first_line);
}

static bool take_line(void *context, const struct line *line, struct error *error)
{
    struct importer *const importer = context;
    if (!importer->is_in_quotes)
        start_record(importer, importer->table.delimiter, line->number);
    if (importer->bytes + line->length >= sizeof importer->text)
        return fail_in_quotes(importer, error);
    split_line(importer, line);
    return take_record(importer, line, error) ||
           FAIL(error, "line %zu: %s", importer->first_line, error->message);
}

struct importer *importer_create(row_taker *take, void *context, struct error *error)
{
    struct importer *const importer = error_calloc(sizeof *importer, error);
    if (!importer)
        return NULL;
    importer->take = take;
    importer->context = context;
    importer->lines.take = take_line;
    importer->lines.context = importer;
    importer->lines.fix = "save the file as \"CSV UTF-8\", or unpack it if it is an archive";
    csv_init(&importer->parser, CSV_REPALL_NL);
    return importer;
}

void importer_free(struct importer *importer)
{
    if (!importer)
        return;
    csv_free(&importer->parser);
    free(importer);
}

bool importer_feed(struct importer *importer, const void *bytes, size_t count, struct error *error)
{
    return lines_feed(&importer->lines, bytes, count, error);
}

bool importer_has_header(const struct importer *importer)
{
    return importer->table.line > 0;
}

bool importer_finish(struct importer *importer, struct error *error)
{
    if (!lines_finish(&importer->lines, error))
        return false;
    if (importer->is_in_quotes)
        return fail_in_quotes(importer, error);
    if (importer->lines.count == 0)
        return FAIL(error, "the file is empty: write it with `loraprof run --csv FILE`");
    if (importer->table.line == 0)
        return FAIL(error, "no line is the header of an export: give a file that `loraprof run "
                           "--csv FILE` wrote");
    return importer->rows > 0 ||
           FAIL(error, "line %zu is a header with no rows: measure again", importer->table.line);
}

static bool feed_all(struct importer *importer, int descriptor, struct error *error)
{
    char bytes[64 * KIB];
    for (ssize_t count; (count = read(descriptor, bytes, sizeof bytes)) != 0;) {
        if (count < 0 && errno != EINTR)
            return FAIL(error, "%s: give a CSV file", strerror(errno));
        if (count > 0 && !importer_feed(importer, bytes, (size_t)count, error))
            return false;
    }
    return importer_finish(importer, error);
}

bool importer_read_file(const char *path, row_taker *take, void *context, struct error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    const int descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_format(error, "%s: check the path", strerror(errno));
        return input_file_add_path(path, error);
    }
    struct importer *const importer = importer_create(take, context, error);
    const bool is_read = importer && feed_all(importer, descriptor, error);
    importer_free(importer);
    close(descriptor);
    return is_read || input_file_add_path(is_standard ? "standard input" : path, error);
}
