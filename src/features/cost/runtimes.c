#include "features/cost/runtimes.h"

#include "features/cost/remarks.h"
#include "features/cost/table.h"
#include "report/wording.h"

enum { NAME, BASE_RATE, RATE, ADDS, BREAK_EVEN, LARGEST_RANK, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [NAME] = {"on", .is_text = true},
    [BASE_RATE] = {"tokens/s", .format = units_number},
    [RATE] = {"with adapter", .format = units_number},
    [ADDS] = {"adds", .width = 8},
    [BREAK_EVEN] = {"merge pays after", .drop_order = 1},
    [LARGEST_RANK] = {"largest rank", .drop_order = 2},
};

static struct table_cell break_even_cell(const struct cost_summary *summary)
{
    const struct estimate tokens = summary->break_even_tokens;
    if (summary->way == WAY_IMPOSSIBLE)
        return BLANK_CELL;
    if (isnan(tokens.low))
        return cell_number(NAN);
    if (isinf(tokens.low))
        return cell_text("never");
    return isinf(tokens.high) ? cell_format("%s+ tokens", units_count(floor(tokens.low)).text)
                              : cell_format("%s token%s", units_count(ceil(tokens.value)).text,
                                            tokens.value > 1 ? "s" : "");
}

static void fill_row(const void *context, size_t row, struct table_cell *cells)
{
    const struct runtime_rows *const rows = context;
    const struct cost_summary *const summary = &rows->summaries[row];
    const struct step_cost *const own = &summary->totals[summary->provider];
    cells[NAME] =
        cell_text(cost_provider_heading(summary->cost, rows->group, summary->provider).text);
    if (summary->is_whole_model) {
        cells[BASE_RATE] = cell_number(cost_summary_tokens_per_s(summary, own->base_ns));
        cells[RATE] = cell_number(cost_summary_tokens_per_s(summary, own->adapted_ns));
    }
    cells[ADDS] = isnan(own->overhead.value) ? cell_number(NAN)
                                             : cell_text(step_cost_overhead_text(own).text);
    cells[BREAK_EVEN] = break_even_cell(summary);
    cells[LARGEST_RANK] = summary->largest_rank >= 1 ? cell_format("%.0f", summary->largest_rank)
                          : isnan(summary->largest_rank) ? cell_number(NAN)
                                                         : cell_text("none");
}

struct table runtime_table_of(struct runtime_rows *rows, const struct model_cost *cost,
                              size_t group, const struct budgets *budgets)
{
    rows->group = group;
    rows->count = 0;
    for (size_t i = cost->leading; i < cost->provider_count; i++)
        if (cost->providers[i]->is_runtime)
            rows->summaries[rows->count++] = cost_summarise_on(cost, group, i, budgets);
    if (rows->count > 0)
        rows->summaries[rows->count++] = cost_summarise_on(cost, group, COST_OURS, budgets);
    return (struct table){columns, COLUMN_COUNT, rows->count, .context = rows,
                          .fill_row = fill_row};
}

struct remark runtime_row_in_words(const struct table *table, size_t row)
{
    struct remark remark = {""};
    const char *separator = ": ";
    SAY(&remark, "%s", table_cell_at(table, row, NAME).text);
    for (size_t column = NAME + 1; column < COLUMN_COUNT; column++) {
        const struct table_cell cell = table_cell_at(table, row, column);
        if (cell_is_blank(&cell))
            continue;
        SAY(&remark, "%s%s %s", separator, columns[column].heading,
            *cell.text ? cell.text : "unknown");
        separator = ", ";
    }
    SAY(&remark, ".");
    return remark;
}
