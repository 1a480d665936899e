#include "features/load/report.h"

#include "features/load/remarks.h"
#include "report/print.h"
#include "report/wording.h"

enum { NAME, RATE, TTFT, TTFT_P99, ITL, STDDEV, ITL_P99, ITL_P999, SPEED_COLUMNS };
enum { ALLOCATED = NAME + 1, USED, FRAGMENTATION, JOULES, CLASS, TAIL_CLASS, COST_COLUMNS };

static void fill_speed(const void *source, size_t index, struct table_cell *line)
{
    const struct load_result *const result = source;
    const struct load_row *const row = &result->rows[index];
    line[NAME] = cell_text(load_row_name(&result->spec, index).text);
    line[RATE] = cell_text(units_number(row->tokens_per_s).text);
    line[TTFT] = cell_text(units_duration(row->first_token.p50).text);
    line[TTFT_P99] = cell_text(units_duration(row->first_token.p99).text);
    line[ITL] = cell_text(units_duration(row->inter_token.p50).text);
    line[STDDEV] = cell_text(units_duration(row->inter_token_stddev_ns).text);
    line[ITL_P99] = cell_text(units_duration(row->inter_token.p99).text);
    line[ITL_P999] = cell_text(units_duration(row->inter_token.p999).text);
}

static void set_class(struct table_cell *line, size_t column, double ns)
{
    line[column] = cell_format(" %s", isnan(ns) ? "unknown" : latency_class_name(ns));
}

static void fill_cost(const void *source, size_t index, struct table_cell *line)
{
    const struct load_result *const result = source;
    const struct load_row *const row = &result->rows[index];
    line[NAME] = cell_text(load_row_name(&result->spec, index).text);
    line[ALLOCATED] = cell_text(units_bytes(row->peak_kv.allocated_bytes).text);
    line[USED] = cell_text(units_bytes(row->peak_kv.used_bytes).text);
    line[FRAGMENTATION] = cell_text(units_percent(row->peak_kv.fragmentation).text);
    line[JOULES] = cell_text(units_number(row->joules_per_token).text);
    set_class(line, CLASS, row->inter_token.p50);
    set_class(line, TAIL_CLASS, row->inter_token.p99);
}

static void print_tables(FILE *stream, const struct load_result *result)
{
    const struct table_column name = {load_has_convoy(&result->spec) ? "run" : "adapters",
                                      .is_text = true, .width = 8};
    const struct table_column speed[SPEED_COLUMNS] = {
        name,
        {"tokens/s", 9, .drop_order = 0},
        {"TTFT p50", 9, .drop_order = 0},
        {"p99", 8, .drop_order = 2},
        {"ITL p50", 9, .drop_order = 0},
        {"stddev", 8, .drop_order = 3},
        {"p99", 8, .drop_order = 0},
        {"p99.9", 8, .drop_order = 1},
    };
    const struct table_column cost[COST_COLUMNS] = {
        name,
        {"KV alloc", 9, .drop_order = 0},
        {"used", 9, .drop_order = 2},
        {"fragm.", 8, .drop_order = 0},
        {"J/token", 9, .drop_order = 1},
        {" class at p50", 0, .drop_order = 0, .is_text = true},
        {" at p99", 0, .drop_order = 3, .is_text = true},
    };
    const size_t rows = result->spec.server_count;
    print_table(stream, &(struct table){speed, SPEED_COLUMNS, rows, .fill_row = fill_speed,
                                        .context = result});
    print_table(stream, &(struct table){cost, COST_COLUMNS, rows, .fill_row = fill_cost,
                                        .context = result});
}

void load_report_print(FILE *stream, const struct load_result *result)
{
    fprintf(stream, "\n%s%s\n", load_title(&result->spec).text,
            result->stop == LOAD_INTERRUPTED ? ": interrupted" : "");
    print_sentences(stream, load_remark_on_traffic(&result->spec).text);
    print_tables(stream, result);
    for (size_t row = 0; row < result->spec.server_count; row++)
        print_sentences(stream, load_remark_on_cost(result, row).text);
    print_sentences(stream, load_remark_on_limits(result).text);
    print_sentences(stream, load_remark_on_memory(result).text);
    print_sentences(stream, load_remark_on_machine(result).text);
}

void load_report_print_checks(FILE *stream, const struct load_result *result,
                              const struct budgets *budgets)
{
    const enum grade convoy = load_check_convoy(result).grade;
    print_sentences(stream, load_remark_on_quality(result).text);
    if (convoy != GRADE_NONE)
        fprintf(stream, "Convoy test: %s\n", grade_name(convoy));
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        print_sentences(stream, load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.server_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        for (size_t i = 0; i < count; i++) {
            char check[CHECK_TEXT_SIZE];
            check_describe(&checks[i], check, sizeof check);
            print_formatted(stream, "Budget at concurrency %zu with %zu adapter%s, %s.",
                            result->spec.traffic.concurrency, result->rows[row].adapters,
                            plural(result->rows[row].adapters), check);
        }
    }
}
