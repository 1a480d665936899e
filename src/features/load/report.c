#include "features/load/report.h"

#include <string.h>

#include "base/sizes.h"
#include "features/load/answer.h"
#include "features/load/remarks.h"
#include "report/wording.h"

enum { SIDE, MEASURE, WITHOUT, WITH, ADDED, INTERVAL, COMPARISON_COLUMNS };

static struct table_cell measure_cell(const struct load_row *row, enum load_measure measure)
{
    if (isnan(row->typical_ns[measure]))
        return cell_number(NAN);
    return measure == MEASURE_FIRST_TOKEN
               ? cell_text(units_duration(row->typical_ns[measure]).text)
               : cell_format("%s tok/s", units_number(load_rate_in(row, measure)).text);
}

static const char *name_of(const struct load_spec *spec, enum load_measure measure)
{
    static const char *const alone[] = {"decoding", "reading the prompt", "first token after",
                                        "output, with prompts"};
    static const char *const together[] = {"decoding, each", "reading a prompt",
                                           "first token after", "output of all together"};
    if (load_has_server(spec) && measure == MEASURE_THROUGHPUT && spec->traffic.rate > 0)
        return "a request, with waits";
    if (load_has_server(spec) && measure == MEASURE_FIRST_TOKEN && spec->traffic.turn_requests > 1)
        return "first token, mean";
    return (spec->traffic.concurrency > 1 ? together : alone)[measure];
}

static void fill_comparison(const void *context, size_t index, struct table_cell *cells)
{
    const struct load_result *const result = context;
    const size_t side = index / MEASURE_COUNT;
    const enum load_measure measure = (enum load_measure)(index % MEASURE_COUNT);
    const struct load_row *const row = &result->rows[side];
    const struct estimate overhead = row->overheads[measure];
    if (result->spec.side_count > 2)
        cells[SIDE] = cell_styled(cell_format("%zu", row->adapters),
                                  load_style_of(&result->spec, side) | STYLE_BOLD);
    cells[MEASURE] = cell_text(name_of(&result->spec, measure));
    cells[WITHOUT] = measure_cell(&result->rows[result->spec.side_count - 1], measure);
    cells[WITH] = measure_cell(row, measure);

    /* While a load runs, an overhead is shown only once it has an interval. */
    if (!isnan(result->phase == LOAD_SERVING ? overhead.low : overhead.value))
        cells[ADDED] = cell_styled(cell_text(change_text(overhead).text),
                                   estimate_may_be(overhead, 0) ? STYLE_FAINT : STYLE_BOLD);
    if (!isnan(overhead.low))
        cells[INTERVAL] = cell_interval(overhead);
}

struct table load_comparison(const struct load_result *result)
{
    static const struct table_column columns[COMPARISON_COLUMNS] = {
        [SIDE] = {"adapters", 8, .is_text = true},
        [MEASURE] = {"", 22, .is_text = true},
        [WITHOUT] = {"no adapter", 11, .drop_order = 0},
        [WITH] = {"adapted", 11, .drop_order = 0},
        [ADDED] = {"time added", 10, .drop_order = 0},
        [INTERVAL] = {"95% CI", 14, .drop_order = 1},
    };
    const size_t sides = load_has_convoy(&result->spec) ? 0 : result->spec.side_count - 1;
    return (struct table){columns, COMPARISON_COLUMNS, sides * MEASURE_COUNT, .context = result,
                          .fill_row = fill_comparison};
}

enum column {
    NAME,
    SERVED,
    RATE,
    TTFT,
    TTFT_P99,
    ITL,
    STDDEV,
    ITL_P99,
    ITL_P999,
    KV_ALLOCATED,
    KV_USED,
    FRAGMENTATION,
    JOULES,
    CLASS,
    CLASS_P99,
    COLUMN_COUNT
};

enum { PRINTED_WIDTH = 8 };

static const struct table_column all_columns[COLUMN_COUNT] = {
    [NAME] = {"adapters", 6, 0, .is_text = true},
    [SERVED] = {"served", 7, 3, .is_screen_only = true},
    [RATE] = {"all tok/s", 5, 0, .format = units_number},
    [TTFT] = {"TTFT p50", 7, 1, .format = units_duration},
    [TTFT_P99] = {"TTFT p99", 7, 3, .format = units_duration},
    [ITL] = {"ITL p50", 7, 0, .format = units_duration},
    [STDDEV] = {"ITL stddev", 7, 9, .format = units_duration},
    [ITL_P99] = {"ITL p99", 7, 2, .format = units_duration},
    [ITL_P999] = {"ITL p99.9", 7, 8, .format = units_duration},
    [KV_ALLOCATED] = {"KV alloc", 8, 7, .format = units_bytes},
    [KV_USED] = {"KV used", 8, 11, .format = units_bytes},
    [FRAGMENTATION] = {"fragm.", 5, 9, .format = units_percent},
    [JOULES] = {"J/token", 5, 10, .format = units_number},
    [CLASS] = {"class at p50", 17, 5, .is_text = true},
    [CLASS_P99] = {"class at p99", 17, 12, .is_text = true},
};

static struct table_cell class_cell(double ns)
{
    return isnan(ns) ? cell_number(ns) : cell_text(latency_class_name(ns));
}

static void fill_row(const void *context, size_t side, struct table_cell *cells)
{
    const struct load_result *const result = context;
    const struct load_spec *const spec = &result->spec;
    const struct load_row *const row = &result->rows[side];
    const struct traffic traffic = load_traffic(spec, side);
    cells[NAME] = cell_styled(cell_text(load_row_name(spec, side).text),
                              load_style_of(spec, side) | STYLE_BOLD);
    cells[SERVED] = load_is_open_ended(spec)
                        ? cell_format("%zu", row->requests)
                        : cell_format("%zu/%zu", row->requests, traffic_count(&traffic));
    cells[RATE] = cell_number(row->tokens_per_s);
    cells[TTFT] = cell_number(row->first_token.p50);
    cells[TTFT_P99] = cell_number(row->first_token.p99);
    cells[ITL] = cell_number(row->inter_token.p50);
    cells[STDDEV] = cell_number(row->inter_token_stddev_ns);
    cells[ITL_P99] = cell_number(row->inter_token.p99);
    cells[ITL_P999] = cell_number(row->inter_token.p999);
    cells[KV_ALLOCATED] = cell_number(row->peak_kv.allocated_bytes);
    cells[KV_USED] = cell_number(row->peak_kv.used_bytes);
    cells[FRAGMENTATION] = cell_number(row->peak_kv.fragmentation);
    cells[JOULES] = cell_number(row->joules_per_token);
    cells[CLASS] = class_cell(row->inter_token.p50);
    cells[CLASS_P99] = class_cell(row->inter_token.p99);
}

struct table load_table(const struct load_result *result,
                        struct table_column columns[MAX_TABLE_COLUMNS])
{
    memcpy(columns, all_columns, sizeof all_columns);
    if (load_has_convoy(&result->spec))
        columns[NAME].heading = "run";
    columns[RATE].is_hidden = !load_has_convoy(&result->spec);
    columns[KV_ALLOCATED].is_hidden = columns[KV_USED].is_hidden =
        columns[FRAGMENTATION].is_hidden = load_has_server(&result->spec);
    columns[JOULES].is_hidden =
        !load_is_local(&result->spec) ||
        (load_has_server(&result->spec) && result->energy_source == ENERGY_NONE);
    return (struct table){columns, COLUMN_COUNT, result->spec.side_count, .context = result,
                          .fill_row = fill_row};
}

/* The whole table is too wide for 80 columns, so it is printed in two parts. */
static void print_columns(struct printer *printer, const struct load_result *result,
                          enum column first, enum column last)
{
    struct table_column columns[MAX_TABLE_COLUMNS];
    const struct table table = load_table(result, columns);
    for (enum column column = NAME + 1; column < COLUMN_COUNT; column++) {
        columns[column].is_hidden |= column < first || column > last;
        columns[column].width = int_max(columns[column].width, PRINTED_WIDTH);
    }
    print_table(printer, &table);
}

void load_report_print(struct printer *printer, const struct load_result *result)
{
    const struct table comparison = load_comparison(result);
    print_title(printer, "%s%s", load_title(result).text,
                result->stop == LOAD_INTERRUPTED ? ": interrupted"
                : result->has_restarted          ? ": until it restarted"
                                                 : "");
    print_answer(printer, load_answer(result).text);
    print_sentences(printer, load_remark_on_blame(result).text);
    for (size_t side = 0; side < result->spec.side_count; side++)
        print_sentences(printer, load_remark_on_batching(result, side).text);
    print_sentences(printer, load_remark_on_prompts(result).text);
    print_sentences(printer, load_remark_on_expected(result).text);
    print_gap(printer);
    if (comparison.row_count > 0) {
        print_table(printer, &comparison);
        print_gap(printer);
    }
    print_columns(printer, result, SERVED, ITL_P999);
    if (!load_has_server(&result->spec) || !isnan(result->rows[0].joules_per_token))
        print_columns(printer, result, KV_ALLOCATED, CLASS_P99);
    print_gap(printer);
    print_sentences(printer, load_remark_on_sides(result).text);
    print_sentences(printer, load_remark_on_failures(result).text);
    print_sentences(printer, load_remark_on_traffic(result).text);
    print_sentences(printer, load_remark_on_limits(result).text);
    print_sentences(printer, load_remark_on_memory(result).text);
    print_sentences(printer, load_remark_on_machine(result).text);
}

void load_report_print_checks(struct printer *printer, const struct load_result *result,
                              const struct budgets *budgets)
{
    const enum grade convoy = load_check_convoy(result).grade;
    print_sentences(printer, load_remark_on_quality(result).text);
    if (convoy != GRADE_NONE)
        print_formatted(printer, "Convoy test: %s", grade_name(convoy));
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        print_sentences(printer, load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.side_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        for (size_t i = 0; i < count; i++)
            print_formatted(printer, "Budget at concurrency %zu with %zu adapter%s, %s.",
                            result->spec.traffic.concurrency, result->rows[row].adapters,
                            plural(result->rows[row].adapters), check_describe(&checks[i]).text);
    }
}
