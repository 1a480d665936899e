#include <ctype.h>
#include <stdio.h>

#include "base/sizes.h"
#include "base/text.h"
#include "report/case_columns.h"
#include "report/import/importer.h"
#include "report/import/saved_row.h"
#include "support/check.h"
#include "support/files.h"

/* Written by loraprof 0.1.0. It must always open. */
#define SAMPLE SOURCE_DIR "/tests/data/export_format_1.csv"
#define HEADER "workload,impl,in,out,rank,batch,dtype,threads,cache,median_ns"
#define KEY "forward,tuned,64,64,8,1,f32,1,warm"

enum { SAMPLE_ROWS = 10, TEXT_SIZE = 1 << 15 };

static struct {
    size_t count;
    struct saved_row rows[3 * SAMPLE_ROWS];
} got, clean;

static struct error error;

static bool keep(void *context, const struct saved_row *row, struct error *unused)
{
    (void)context, (void)unused;
    require(got.count < COUNT_OF(got.rows));
    got.rows[got.count++] = *row;
    return true;
}

static bool read_in_pieces(const char *bytes, size_t count, size_t piece)
{
    got.count = 0;
    struct importer *const importer = importer_create(keep, NULL, &error);
    bool is_read = true;
    for (size_t at = 0; is_read && at < count; at += piece)
        is_read = importer_feed(importer, bytes + at, size_min(piece, count - at), &error);
    is_read = is_read && importer_finish(importer, &error);
    importer_free(importer);
    return is_read;
}

static bool read_text(const char *text)
{
    return read_in_pieces(text, strlen(text), SIZE_MAX / 2);
}

static void assert_refused(const char *text, const char *cause)
{
    assert_false(read_text(text));
    assert_contains(error.message, cause);
}

static void assert_reads_as_sample(const char *bytes, size_t count, size_t copies)
{
    static const size_t pieces[] = {1, 7, TEXT_SIZE};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (!read_in_pieces(bytes, count, pieces[i]))
            fail_msg("%s", error.message);
        assert_int_equal(got.count, copies * SAMPLE_ROWS);
        for (size_t row = 0; row < got.count; row++)
            for (const struct saved_column *column = saved_schemas[SAVED_RUN].columns;
                 column < saved_schemas[SAVED_RUN].columns + saved_schemas[SAVED_RUN].count;
                 column++)
                if (column->type != SAVED_TEXT)
                    assert_memory_equal((char *)&got.rows[row] + column->offset,
                                        (char *)&clean.rows[row % SAMPLE_ROWS] + column->offset,
                                        column->size);
    }
}

/* Appends the sample with other marks. Cells that are in quotes stay as they are. */
static void append_sample(char *text, char delimiter, char decimal, const char *line_end)
{
    char *const sample = file_read(SAMPLE);
    bool is_quoted = false;
    text += strlen(text);
    for (const char *at = sample; *at; at++) {
        is_quoted ^= *at == '"';
        if (*at == '\n')
            text = stpcpy(text, line_end);
        else if (*at == ',' && !is_quoted)
            *text++ = delimiter;
        else if (*at == '.' && !is_quoted)
            *text++ = decimal;
        else if (*at != '\r')
            *text++ = *at;
    }
    *text = '\0';
    free(sample);
}

static int read_sample(void **state)
{
    (void)state;
    const bool is_read = importer_read_file(SAMPLE, keep, NULL, &error);
    clean = got;
    return !is_read;
}

TEST(the_first_format_opens)
{
    assert_int_equal(clean.count, SAMPLE_ROWS);
    const struct saved_row *const tuned = &clean.rows[1], *const failed = &clean.rows[3];
    assert_int_equal(tuned->line, 3);
    assert_string_equal(tuned->workload, "forward");
    assert_string_equal(tuned->impl, "tuned");
    assert_string_equal(tuned->baseline, "openblas");
    assert_string_equal(tuned->blas, "OpenBLAS 0.3.21");
    assert_true(tuned->in == 1024 && tuned->rank == 16 && tuned->cache == CACHE_WARM);
    assert_true(tuned->ns.median == 1533 && tuned->speedup.low == 0.779942);
    assert_true(isnan(tuned->temp_c) && tuned->thermal == THERMAL_UNKNOWN);
    assert_true(failed->stop == STOP_ERROR && isnan(failed->ns.median));
    assert_contains(failed->error.message, "memory");
}

TEST(every_column_that_is_read_is_written)
{
    static struct record record;
    static const struct case_result result = {.workload = &null_workload};
    const struct case_rows rows = {&(struct device_facts){.processor = ""}, .result = &result};
    columns_of(&rows).fill(&rows, 0, &record);
    bool is_written[MAX_SAVED_COLUMNS] = {false};
    for (size_t i = 0; i < record.count; i++)
        if (saved_column_find(SAVED_RUN, record.cells[i].column))
            is_written[saved_column_find(SAVED_RUN, record.cells[i].column) -
                       saved_schemas[SAVED_RUN].columns] = true;
    for (size_t i = 0; i < saved_schemas[SAVED_RUN].count; i++)
        assert_true(is_written[i]);
}

TEST(guards_are_dropped_wherever_a_cell_may_start)
{
    require(read_text(HEADER "\nforward,\"'=a;'=1+1;it's\",64,64,8,1,f32,1,warm,5\n"));
    assert_string_equal(got.rows[0].impl, "=a;=1+1;it's");
}

TEST(numbers_are_read_as_spreadsheets_show_them)
{
    static const struct {
        const char *text;
        char decimal;
        double value;
    } numbers[] = {
        {"0.123774", '.', 0.123774},
        {"2.07805e-07", '.', 2.07805e-07},
        {"1,2E+05", ',', 120000},
        {"1.234e-2", ',', 0.01234},
        {"1.234.567,5", ',', 1234567.5},
        {"1,234", '.', 1234},
        {"1,234", ',', 1.234},
        {"-.5", '.', -0.5},
        {"1\u00a0234,5", ',', 1234.5},
        {"1'234.5", '.', 1234.5},
        {"\u22123", '.', -3},
        {"0,123", '.', NAN},
        {"12,34", '.', NAN},
        {"1234,567", '.', NAN},
        {"1.2.3", '.', NAN},
        {"5%", '.', NAN},
        {"1e", '.', NAN},
        {"1e999", '.', NAN},
        {"inf", '.', NAN},
        {"0x10", '.', NAN},
        {"1.5", ',', NAN},
        {"1,2345", '.', NAN},
        {"1.234,567", '.', NAN},
        {"--1", '.', NAN},
        {"+7", '.', 7},
        {"", '.', NAN},
        {"-1\u202f234,5", ',', -1234.5},
        {"-", '.', NAN},
        {".", '.', NAN},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        double value;
        const bool is_read = saved_number_read(numbers[i].text, numbers[i].decimal, &value);
        if (is_read ? value != numbers[i].value : !isnan(numbers[i].value))
            fail_msg("%s", numbers[i].text);
    }
}

TEST(files_that_spreadsheets_saved_can_be_stacked)
{
    char text[TEXT_SIZE] = "\ufeffsep=;\nNightly run;\"7\n\n";
    append_sample(text, ';', ',', "\r\n;;;\r\n");
    text_append(text, sizeof text, "==> second.csv <==\n\ufeff");
    append_sample(text, '\t', '.', "\t\r");
    const size_t last = strlen(text);
    append_sample(text, ',', '.', "\n");
    for (char *at = text + last; *at; at++)
        *at = (char)toupper(*at);
    assert_reads_as_sample(text, strlen(text) - 1, 3);
    assert_int_equal(got.rows[0].line, 6);
}

TEST(another_encoding_is_refused_where_it_matters)
{
    static const char utf16[][6] = {"\xff\xfei\0n", "\xfe\xff\0i\0n"};
    for (size_t i = 0; i < COUNT_OF(utf16); i++) {
        assert_false(read_in_pieces(utf16[i], sizeof utf16[i], 1));
        assert_contains(
            error.message,
            "line 1 is UTF-16 or binary data, not UTF-8 text: save the file as \"CSV UTF-8\"");
    }
    assert_refused(HEADER "\n" KEY ",1\240234\n", "line 2: median_ns is not UTF-8 text: save the");

    require(read_text("R\xe9sultats\n" HEADER
                      ",note\nforward,caf\u00e9,64,64,8,1,f32,1,warm,5,\xe9\n"));
    assert_string_equal(got.rows[0].impl, "caf\u00e9");
    assert_near(got.rows[0].ns.median, 5, 0);
}

TEST(columns_are_found_by_name_under_each_header)
{
    require(read_text(HEADER ",thermal\n" KEY ",\"1,234.5\",INVALID\n"
                             "Note;Median NS;Cache;Threads;Dtype;Batch;Rank;Out;In;Impl;Workload\n"
                             "\"two\nlines\";1.234;COLD;1;F32;1;8;64;4.096;'=mine;Forward\n"));
    assert_true(got.rows[0].ns.median == 1234.5 && got.rows[0].thermal == THERMAL_INVALID);
    const struct saved_row *const row = &got.rows[1];
    assert_true(row->ns.median == 1234 && row->in == 4096 && row->cache == CACHE_COLD);
    assert_true(row->thermal == THERMAL_UNKNOWN && isnan(row->speedup.value) && row->line == 4);
    assert_string_equal(row->impl, "=mine");
    assert_string_equal(row->workload, "forward");
    assert_string_equal(row->device, "cpu");
}

TEST(a_growing_file_holds_back_half_a_line)
{
    static const char start[] = HEADER "\r\n" KEY ",12";
    got.count = 0;
    struct importer *const importer = importer_create(keep, NULL, &error);
    assert_true(importer_feed(importer, start, strlen(start), &error));
    assert_int_equal(got.count, 0);
    assert_true(importer_feed(importer, "34\r\n", 4, &error));
    assert_true(got.count == 1 && got.rows[0].ns.median == 1234);
    importer_free(importer);
}

TEST(no_cut_gives_a_wrong_row)
{
    char *const sample = file_read(SAMPLE);
    const size_t whole = strlen(sample);
    for (size_t length = whole - 700; length < whole; length++) {
        if (!read_in_pieces(sample, length, length)) {
            assert_contains(error.message, "cut off");
            assert_contains(error.message, "line ");
        } else {
            const size_t last = got.count - 1;
            assert_true(got.rows[last].in == clean.rows[last].in);
            assert_string_equal(got.rows[last].version, clean.rows[last].version);
        }
    }
    free(sample);
}

TEST(errors_name_the_line_and_the_cause)
{
    assert_refused("", "the file is empty");
    assert_refused("a,b\n1,2\n", "no line is the header");
    assert_refused("[\n{\"format\": 1}\n]\n", "line 2: this is JSON");
    assert_refused("\n" HEADER "\n", "line 2 is a header with no rows");
    assert_refused("workload,in,out\nlayer,1,1\n", "line 1 has no column impl");
    assert_refused("format,rank,batch,targets\n1,8,1,q_proj\n", "--choose are not read");
    assert_refused("format,in,out\n2,1,1\n", "line 2: this is format 2");
    assert_refused(HEADER ",In\n", "line 1: two columns are named in");
    assert_refused(HEADER "\n" KEY ",1\n\n" KEY ",#VALUE!\n", "line 4: median_ns is '#VALUE!'");
    assert_refused(HEADER "\n" KEY ",0\n", "a time must be above 0");
    assert_refused(HEADER "\n" KEY ",1" KEY ",1\n", "two rows on one line");
    assert_refused(HEADER "\n" KEY ",\"1,234\"\n", "'1,234' has decimals or thousands");
    assert_refused(HEADER "\n" KEY ",1.5\n" KEY ",\"1,5\"\n", "not a number with a decimal point");
    assert_refused(HEADER "\nforward,tuned,64,64,8,1,f32,1,hot,1\n", "unknown cache 'hot'");
    assert_refused(HEADER "\nforward,tuned,64,64,8.5,1,f32,1,warm,1\n", "rank is '8.5'");
    assert_refused(HEADER ",stop\n" KEY ",1,\n", "stop is empty");
    assert_refused(HEADER "\n" KEY ",\"1\n" KEY ",1\n", "line 2: a quoted cell never ends");
    assert_refused(HEADER
                   ",baseline,speedup\nforward,openblas,64,64,8,1,f32,1,warm,104,openblas,1\n" KEY
                   ",100,openblas,103619\n",
                   "line 3: speedup is 103619");
    assert_false(read_in_pieces("PK\3\4\0\0", 6, 6));
    assert_contains(error.message, "unpack it if it is an archive");
    assert_false(importer_read_file(SOURCE_DIR, keep, NULL, &error));
    assert_contains(error.message, "directory");
}

TEST(rows_above_the_header_are_not_skipped)
{
    char *const sample = file_read(SAMPLE);
    assert_refused(strchr(sample, '\n') + 1, "line 1: no header stands above");
    free(sample);
}

TEST(endless_lines_and_cells_are_refused)
{
    static char text[400 * KIB];
    memset(text, 'x', sizeof text - 1);
    assert_refused(text, "line 1 is far too long");
    for (size_t i = 0; i < sizeof text - 1; i += 50)
        text[i] = '\n';
    *stpcpy(text, HEADER "\n") = '"';
    assert_refused(text, "line 2: a quoted cell never ends");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_format_opens),
        cmocka_unit_test(every_column_that_is_read_is_written),
        cmocka_unit_test(guards_are_dropped_wherever_a_cell_may_start),
        cmocka_unit_test(numbers_are_read_as_spreadsheets_show_them),
        cmocka_unit_test(files_that_spreadsheets_saved_can_be_stacked),
        cmocka_unit_test(another_encoding_is_refused_where_it_matters),
        cmocka_unit_test(columns_are_found_by_name_under_each_header),
        cmocka_unit_test(a_growing_file_holds_back_half_a_line),
        cmocka_unit_test(no_cut_gives_a_wrong_row),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(rows_above_the_header_are_not_skipped),
        cmocka_unit_test(endless_lines_and_cells_are_refused),
    };
    return cmocka_run_group_tests(tests, read_sample, NULL);
}
