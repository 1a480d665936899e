#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "engine/variant_selection.h"
#include "io/exporter.h"
#include "report/case_columns.h"
#include "support/tree.h"

static const struct device_facts plain_facts = {.processor = "Test CPU"};

/* Two rows, of which only the first has been timed. */
static const struct case_result *made_up_result(void)
{
    static struct case_result result;
    struct case_spec spec = {&layer_workload,
                             .problem = {.in = 8, .out = 9, .rank = 2, .batch = 3}};
    selection_apply(&(struct variant_selection){{"fused"}, .count = 1}, &spec);
    result_init(&result, &spec);
    result.started = 86400;
    result.variants[0].samples = 20;
    result.variants[0].ns.median = 1234567.8;
    result.variants[0].ns.mean = 12.5;
    result.variants[0].ns.max = 1e30;
    result.variants[0].gflops = INFINITY;
    return &result;
}

static struct path path_of(const struct tree *tree)
{
    return path_join(tree->root.text, "rows");
}

static struct exporter *open_rows(struct tree *tree, enum export_format format)
{
    struct exporter *const exporter = exporter_open(path_of(tree).text, format, true, &tree->error);
    require(exporter);
    return exporter;
}

static bool write_case(struct tree *tree, struct exporter *exporter)
{
    return exporter_write(exporter,
                          columns_of(&(struct case_rows){&plain_facts, .result = made_up_result()}),
                          &tree->error);
}

static bool write_case_within(struct tree *tree, struct exporter *exporter, size_t bytes)
{
    struct rlimit usual;
    require(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}) == 0);
    const bool written = write_case(tree, exporter);
    require(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    return written;
}

static void assert_file_is(const struct tree *tree, const char *expected)
{
    char *const text = file_read(path_of(tree).text);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_csv_has(struct tree *tree, const char *processor, const char *part)
{
    struct device_facts facts = {0};
    text_copy(facts.processor, sizeof facts.processor, processor);
    struct exporter *const exporter = open_rows(tree, EXPORT_CSV);
    assert_true(exporter_write(exporter,
                               columns_of(&(struct case_rows){&facts, .result = made_up_result()}),
                               &tree->error));
    assert_true(exporter_close(exporter, &tree->error));
    char *const text = file_read(path_of(tree).text);
    assert_contains(text, part);
    free(text);
}

TREE_TEST(the_promised_columns_come_first_and_in_order)
{
    assert_csv_has(
        tree, "",
        "format,time_utc,workload,impl,kernel,in,out,rank,batch,dtype,threads,cache,samples,"
        "calls_per_sample,median_ns,mean_ns,stddev_ns,min_ns,max_ns,p95_ns,p99_ns,p999_ns,outliers,"
        "cv,cv_converged,stop,baseline,speedup,speedup_low,speedup_high,verdict,overhead_pct,"
        "gflops,gbps,roofline_pct,rows_per_s,memory_bytes,rel_error,temp_c,thermal,"
        "joules_per_call,flags,cpu,blas,blas_core,version,");
    assert_csv_has(tree, "", "\r\n1,1970-01-02T00:00:00Z,layer,openblas,,8,9,2,3,f32,");
}

TEST(every_column_is_documented)
{
    struct record record = {0};
    const struct case_rows rows = {&plain_facts, .result = made_up_result()};
    columns_of(&rows).fill(&rows, 0, &record);
    char *const manual = file_read(SOURCE_DIR "/docs/exports.md");
    for (size_t i = 0; i < record.count; i++) {
        char name[64];
        text_format(name, sizeof name, "`%s`", record.cells[i].column);
        if (!strstr(manual, name))
            fail_msg("docs/exports.md lacks %s", name);
    }
    free(manual);
}

TREE_TEST(unknown_values_are_empty)
{
    assert_csv_has(tree, "", ",1234568,12.5,,,1e+30,,,,0,,false,running,openblas,1,,,,,,,");
    assert_csv_has(tree, "", ",warm,0,,,,,,,,,,,,,running,openblas,,,,,,,,");
}

TREE_TEST(text_is_quoted_and_never_a_formula)
{
    assert_csv_has(tree, "a,b", ",\"a,b\",");
    assert_csv_has(tree, "a \"b\"\nc", ",\"a \"\"b\"\"\nc\",");
    assert_csv_has(tree, "=SUM(1,2)", ",\"'=SUM(1,2)\",");
    assert_csv_has(tree, "+1", ",'+1,");
    assert_csv_has(tree, "-1", ",'-1,");
    assert_csv_has(tree, "@a", ",'@a,");
    assert_csv_has(tree, "a-b", ",a-b,");
    assert_csv_has(tree, "a;=1+1", ",\"a;'=1+1\",");
    assert_csv_has(tree, "a\t+1|@b\n-2", ",\"a\t'+1|'@b\n'-2\",");
    assert_csv_has(tree, "a; \"=1", ",\"a;' \"\"=1\",");
    assert_csv_has(tree, " =1", ",' =1,");
    assert_csv_has(tree, "a;b", ",\"a;b\",");
}

TEST(guards_come_off_any_text_as_they_went_on)
{
    static const char letters[] = "a=;\t'\" ";
    enum { BASE = sizeof letters - 1, LENGTH = 5 };
    for (int code = 0; code < BASE * BASE * BASE * BASE * BASE; code++) {
        char text[LENGTH + 1] = "", guarded[2 * LENGTH + 1] = "", back[sizeof guarded] = "";
        for (int i = 0, rest = code; i < LENGTH; i++, rest /= BASE)
            text[i] = letters[rest % BASE];
        for (const char *at = text; *at; at++)
            text_append(guarded, sizeof guarded, "%s%c", formula_needs_guard(text, at) ? "'" : "",
                        *at);
        for (const char *at = guarded; *at; at++)
            if (!formula_is_guard(guarded, at))
                text_append(back, sizeof back, "%c", *at);
        assert_string_equal(back, text);
        assert_true(*guarded != '=' && !strstr(guarded, ";=") && !strstr(guarded, "\t="));
    }
}

TREE_TEST(json_is_whole_after_every_case)
{
    struct exporter *const exporter = open_rows(tree, EXPORT_JSON);
    for (size_t cases = 1; cases <= 3; cases++) {
        assert_true(write_case(tree, exporter));
        json_t *const rows = json_load_file(path_of(tree).text, 0, NULL);
        assert_int_equal(json_array_size(rows), 2 * cases);
        const json_t *const row = json_array_get(rows, 2 * cases - 2);
        assert_int_equal(json_integer_value(json_object_get(row, "out")), 9);
        assert_near(json_number_value(json_object_get(row, "mean_ns")), 12.5, 0);
        assert_string_equal(json_string_value(json_object_get(row, "cpu")), "Test CPU");
        assert_true(json_is_false(json_object_get(row, "cv_converged")));
        assert_true(json_is_null(json_object_get(row, "gflops")));
        json_decref(rows);
    }
    assert_true(exporter_close(exporter, &tree->error));
}

TREE_TEST(json_text_comes_back_as_it_was)
{
    const struct device_facts facts = {.processor = "a\"\\\n\xc3\xa9", .blas = "\xe9"};
    struct exporter *const exporter = open_rows(tree, EXPORT_JSON);
    assert_true(exporter_write(exporter,
                               columns_of(&(struct case_rows){&facts, .result = made_up_result()}),
                               &tree->error));
    assert_true(exporter_close(exporter, &tree->error));
    json_t *const rows = json_load_file(path_of(tree).text, 0, NULL);
    const json_t *const row = json_array_get(rows, 0);
    assert_string_equal(json_string_value(json_object_get(row, "cpu")), facts.processor);
    assert_true(json_is_null(json_object_get(row, "blas")));
    assert_near(json_number_value(json_object_get(row, "max_ns")), 1e30, 0);
    json_decref(rows);
}

TEST(numbers_keep_six_digits_and_large_ones_all)
{
    static const struct {
        double value;
        const char *text;
    } numbers[] = {
        {0, "0"},
        {0.1234564, "0.123456"},
        {-1533.5, "-1533.5"},
        {2.078051e-7, "2.07805e-07"},
        {12345678.4, "12345678"},
        {1e30, "1e+30"},
        {NAN, ""},
        {HUGE_VAL, ""},
    };
    static struct record record;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        record_real(&record, "real", numbers[i].value);
        assert_string_equal(record.cells[i].text, numbers[i].text);
    }
    record_count(&record, "count", true, UINT64_MAX);
    assert_string_equal(record.cells[record.count - 1].text, "18446744073709551615");
}

TREE_TEST(a_failed_write_is_rolled_back)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        struct exporter *const exporter = open_rows(tree, format);
        assert_true(write_case(tree, exporter));
        char *const before = file_read(path_of(tree).text);
        assert_false(write_case_within(tree, exporter, strlen(before) + 50));
        assert_contains(tree->error.message, "raise `ulimit -f`");
        assert_true(exporter_close(exporter, &tree->error));
        assert_file_is(tree, before);
        free(before);
    }
}

TREE_TEST(an_old_file_stays_until_rows_can_replace_it)
{
    tree_write(tree, "rows", "precious");
    assert_null(exporter_open(path_of(tree).text, EXPORT_CSV, false, &tree->error));
    assert_contains(tree->error.message, "--force");
    struct exporter *const exporter = open_rows(tree, EXPORT_CSV);
    assert_false(write_case_within(tree, exporter, 100));
    assert_true(exporter_close(exporter, &tree->error));
    assert_file_is(tree, "precious\n");
}

TREE_TEST(a_file_without_room_is_refused_before_any_row)
{
    struct rlimit usual;
    require(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max}) == 0);
    const struct exporter *const exporter =
        exporter_open(path_of(tree).text, EXPORT_CSV, false, &tree->error);
    require(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    assert_null(exporter);
    assert_contains(tree->error.message, "raise `ulimit -f`");
    assert_int_equal(access(path_of(tree).text, F_OK), -1);
}

TREE_TEST(a_new_file_without_rows_is_removed)
{
    assert_true(exporter_close(open_rows(tree, EXPORT_JSON), &tree->error));
    assert_int_equal(access(path_of(tree).text, F_OK), -1);
}

TREE_TEST(one_file_cannot_take_both_formats)
{
    const struct path file = path_of(tree), link = path_join(tree->root.text, "link");
    tree_write(tree, "rows", "precious");
    require(symlink(file.text, link.text) == 0);
    struct exporter *exporters[EXPORT_FORMAT_COUNT] = {0};
    assert_false(
        exporter_open_each((const char *[]){file.text, link.text}, true, exporters, &tree->error));
    assert_contains(tree->error.message, "give each its own file");
    assert_true(exporter_close(exporters[EXPORT_CSV], &tree->error));
    assert_file_is(tree, "precious\n");
}

TREE_TEST(a_file_has_one_writer_at_a_time)
{
    struct exporter *const first = open_rows(tree, EXPORT_CSV);
    assert_true(write_case(tree, first));
    char *const before = file_read(path_of(tree).text);
    assert_null(exporter_open(path_of(tree).text, EXPORT_JSON, true, &tree->error));
    assert_contains(tree->error.message, "being written already");
    assert_true(exporter_close(first, &tree->error));
    assert_true(exporter_close(open_rows(tree, EXPORT_CSV), &tree->error));
    assert_file_is(tree, before);
    free(before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(the_promised_columns_come_first_and_in_order),
        cmocka_unit_test(every_column_is_documented),
        tree_test(unknown_values_are_empty),
        tree_test(text_is_quoted_and_never_a_formula),
        cmocka_unit_test(guards_come_off_any_text_as_they_went_on),
        tree_test(json_is_whole_after_every_case),
        tree_test(json_text_comes_back_as_it_was),
        cmocka_unit_test(numbers_keep_six_digits_and_large_ones_all),
        tree_test(a_failed_write_is_rolled_back),
        tree_test(an_old_file_stays_until_rows_can_replace_it),
        tree_test(a_file_without_room_is_refused_before_any_row),
        tree_test(a_new_file_without_rows_is_removed),
        tree_test(one_file_cannot_take_both_formats),
        tree_test(a_file_has_one_writer_at_a_time),
    };
    signal(SIGXFSZ, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
