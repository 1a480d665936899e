#include "features/load/report.h"

#include <string.h>

#include "base/sizes.h"
#include "features/load/remarks.h"
#include "report/wording.h"

enum column {
    NAME,
    SERVED,
    RATE,
    TTFT,
    TTFT_P99,
    ITL,
    OVERHEAD,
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
    [RATE] = {"tokens/s", 5, 0, .format = units_number},
    [TTFT] = {"TTFT p50", 7, 1, .format = units_duration},
    [TTFT_P99] = {"p99", 7, 8, .format = units_duration},
    [ITL] = {"ITL p50", 7, 0, .format = units_duration},
    [OVERHEAD] = {"adds", 7, 1, .is_screen_only = true},
    [STDDEV] = {"stddev", 7, 4, .format = units_duration},
    [ITL_P99] = {"ITL p99", 7, 2, .format = units_duration},
    [ITL_P999] = {"p99.9", 7, 6, .format = units_duration},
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
    cells[SERVED] = cell_format("%zu/%zu", row->requests, traffic_count(&traffic));
    cells[RATE] = cell_number(row->tokens_per_s);
    cells[TTFT] = cell_number(row->first_token.p50);
    cells[TTFT_P99] = cell_number(row->first_token.p99);
    cells[ITL] = cell_number(row->inter_token.p50);
    cells[OVERHEAD] = cell_number(NAN);
    if (load_shows_overhead(result, side) && !isnan(row->overhead.value))
        cells[OVERHEAD] = cell_styled(cell_text(change_text(row->overhead).text),
                                      row->overhead.low > 0 ? STYLE_WARNING : STYLE_FAINT);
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
        columns[column].is_hidden = column < first || column > last;
        columns[column].width = int_max(columns[column].width, PRINTED_WIDTH);
    }
    print_table(printer, &table);
}

void load_report_print(struct printer *printer, const struct load_result *result)
{
    print_title(printer, "%s%s", load_title(&result->spec).text,
                result->stop == LOAD_INTERRUPTED ? ": interrupted" : "");
    print_sentences(printer, load_remark_on_traffic(&result->spec).text);
    print_columns(printer, result, SERVED, ITL_P999);
    print_columns(printer, result, KV_ALLOCATED, CLASS_P99);
    for (size_t row = 0; row < result->spec.side_count; row++)
        print_sentences(printer, load_remark_on_overhead(result, row).text);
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
