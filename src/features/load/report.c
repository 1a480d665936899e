#include "features/load/report.h"

#include "features/load/remarks.h"
#include "report/text_table.h"
#include "report/width.h"
#include "report/wording.h"

enum { NAME, RATE, TTFT, TTFT_P99, ITL, STDDEV, ITL_P99, ITL_P999, SPEED_COLUMNS };
enum { ALLOCATED = NAME + 1, USED, FRAGMENTATION, JOULES, CLASS, TAIL_CLASS, COST_COLUMNS };

static void fill_speed(const void *source, size_t index, struct text_row *line)
{
    const struct load_result *const result = source;
    const struct load_row *const row = &result->rows[index];
    text_row_set(line, NAME, load_row_name(&result->spec, index).text);
    text_row_set(line, RATE, units_number(row->tokens_per_s).text);
    text_row_set(line, TTFT, units_duration(row->first_token.p50).text);
    text_row_set(line, TTFT_P99, units_duration(row->first_token.p99).text);
    text_row_set(line, ITL, units_duration(row->inter_token.p50).text);
    text_row_set(line, STDDEV, units_duration(row->inter_token_stddev_ns).text);
    text_row_set(line, ITL_P99, units_duration(row->inter_token.p99).text);
    text_row_set(line, ITL_P999, units_duration(row->inter_token.p999).text);
}

static void set_class(struct text_row *line, size_t column, double ns)
{
    text_row_format(line, column, " %s", isnan(ns) ? "unknown" : latency_class_name(ns));
}

static void fill_cost(const void *source, size_t index, struct text_row *line)
{
    const struct load_result *const result = source;
    const struct load_row *const row = &result->rows[index];
    text_row_set(line, NAME, load_row_name(&result->spec, index).text);
    text_row_set(line, ALLOCATED, units_bytes(row->peak_kv.allocated_bytes).text);
    text_row_set(line, USED, units_bytes(row->peak_kv.used_bytes).text);
    text_row_set(line, FRAGMENTATION, units_percent(row->peak_kv.fragmentation).text);
    text_row_set(line, JOULES, units_number(row->joules_per_token).text);
    set_class(line, CLASS, row->inter_token.p50);
    set_class(line, TAIL_CLASS, row->inter_token.p99);
}

static void print_tables(FILE *stream, const struct load_result *result)
{
    const struct text_column name = {load_has_convoy(&result->spec) ? "run" : "adapters", true,
                                     .least_width = 8};
    const struct text_column speed[SPEED_COLUMNS] = {
        name,
        {"tokens/s", false, 0, 9},
        {"TTFT p50", false, 0, 9},
        {"p99", false, 2, 8},
        {"ITL p50", false, 0, 9},
        {"stddev", false, 3, 8},
        {"p99", false, 0, 8},
        {"p99.9", false, 1, 8},
    };
    const struct text_column cost[COST_COLUMNS] = {
        name,
        {"KV alloc", false, 0, 9},
        {"used", false, 2, 9},
        {"fragm.", false, 0, 8},
        {"J/token", false, 1, 9},
        {" class at p50", true, 0, 0},
        {" at p99", true, 3, 0},
    };
    const size_t rows = result->spec.server_count;
    text_table_print(stream, &(struct text_table){speed, SPEED_COLUMNS, rows, fill_speed, result},
                     width_of(stream));
    text_table_print(stream, &(struct text_table){cost, COST_COLUMNS, rows, fill_cost, result},
                     width_of(stream));
}

void load_report_print(FILE *stream, const struct load_result *result)
{
    fprintf(stream, "\n%s%s\n", load_title(&result->spec).text,
            result->stop == LOAD_INTERRUPTED ? ": interrupted" : "");
    text_print_sentences(stream, load_remark_on_traffic(&result->spec).text);
    print_tables(stream, result);
    for (size_t row = 0; row < result->spec.server_count; row++)
        text_print_sentences(stream, load_remark_on_cost(result, row).text);
    text_print_sentences(stream, load_remark_on_limits(result).text);
    text_print_sentences(stream, load_remark_on_memory(result).text);
    text_print_sentences(stream, load_remark_on_machine(result).text);
}

void load_report_print_checks(FILE *stream, const struct load_result *result,
                              const struct budgets *budgets)
{
    const enum grade convoy = load_check_convoy(result).grade;
    text_print_sentences(stream, load_remark_on_quality(result).text);
    if (convoy != GRADE_NONE)
        fprintf(stream, "Convoy test: %s\n", grade_name(convoy));
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        text_print_sentences(stream, load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.server_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        for (size_t i = 0; i < count; i++) {
            char check[CHECK_TEXT_SIZE];
            check_describe(&checks[i], check, sizeof check);
            text_print_format(stream, "Budget at concurrency %zu with %zu adapter%s, %s.",
                              result->spec.traffic.concurrency, result->rows[row].adapters,
                              plural(result->rows[row].adapters), check);
        }
    }
}
