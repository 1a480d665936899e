#include "features/cost/table.h"

#include <string.h>

#include "base/sizes.h"
#include "features/cost/remarks.h"
#include "report/wording.h"

/* Each provider then has a time and an overhead, with ours last, and two more columns follow. */
enum { MODULE, SHAPE, COUNT, RANK, FIRST_TIME };
enum { TIME, ADDS, ADAPTED, ARITHMETIC };

enum { WIDE_TERMINAL = 140, NARROW_NAME = 24 };

static size_t provider_in_place(const struct model_cost *cost, size_t place)
{
    return place + 1 >= cost->provider_count ? COST_OURS : place + (place >= COST_OURS);
}

struct quantity cost_provider_heading(const struct model_cost *cost, size_t group, size_t index)
{
    const struct provider *const provider = cost->providers[index];
    return quantity_format(
        "%s%s", provider->title,
        provider_has_dtype(provider, model_cost_group(cost, group).dtype) ? "" : " f32");
}

struct table cost_table_of(struct cost_table *table, const struct model_cost *cost, size_t group,
                           const struct budgets *budgets)
{
    *table = (struct cost_table){cost_summarise(cost, group, budgets), group,
                                 .columns = {
                                     [MODULE] = {"module", 9, 0, .is_text = true},
                                     [SHAPE] = {"shape", 11, .drop_order = 5},
                                     [COUNT] = {"count", 4, .drop_order = 7},
                                     [RANK] = {"rank", 4, .drop_order = 3},
                                 }};
    struct table_column *column = &table->columns[FIRST_TIME];
    for (size_t place = 0; place < cost->provider_count; place++) {
        const size_t index = provider_in_place(cost, place);
        table->headings[index] = cost_provider_heading(cost, group, index);
        *column++ = (struct table_column){table->headings[index].text, 7, index != COST_OURS,
                                          .format = units_duration};
        *column++ = (struct table_column){"adds", 9, .drop_order = index != COST_OURS};
    }
    *column++ = (struct table_column){"adapted", 7, 6, .format = units_duration};
    *column++ = (struct table_column){"arithmetic", 7, .drop_order = 4};
    return (struct table){table->columns, (size_t)(column - table->columns), cost->line_count + 1,
                          cost_table_cell, .context = table};
}

static struct table_cell layer_cell(const struct cost_table *table, const struct cost_line *line,
                                    size_t column)
{
    const struct model_cost *const cost = table->summary.cost;
    if (column == SHAPE)
        return cell_format("%zux%zu", line->in, line->out);
    if (column == COUNT)
        return cell_format("%zu", line->count);
    if (column == RANK)
        return line->adapted ? cell_format("%zu", model_cost_rank(cost, table->group, line))
                             : BLANK_CELL;
    const char *const name = model_cost_short_name(cost, line);
    const bool fits = table->name_width == 0 || strlen(name) <= table->name_width;
    return cell_styled(fits ? cell_text(name)
                            : cell_format("..%s", name + strlen(name) - table->name_width + 2),
                       STYLE_BOLD);
}

static struct table_cell figure_cell(const struct step_cost *step, size_t figure)
{
    if (figure == TIME || figure == ADAPTED)
        return cell_number(figure == TIME ? step->base_ns : step->adapted_ns);
    if (figure == ARITHMETIC)
        return cell_text(step_cost_arithmetic_text(step).text);
    if (isnan(step->overhead.value))
        return cell_number(NAN);
    return cell_styled(cell_text(step_cost_overhead_text(step).text),
                       estimate_may_be(step->overhead, 0) ? STYLE_FAINT : STYLE_WARNING);
}

struct table_cell cost_table_cell(const void *context, size_t row, size_t column)
{
    const struct cost_table *const table = context;
    const struct model_cost *const cost = table->summary.cost;
    const struct cost_line *const line = row < cost->line_count ? &cost->lines[row] : NULL;
    if (column < FIRST_TIME && line)
        return layer_cell(table, line, column);
    if (column < FIRST_TIME)
        return cell_styled(cell_text(column == MODULE ? "total" : ""), STYLE_BOLD);

    const size_t place = size_min((column - FIRST_TIME) / 2, cost->provider_count - 1);
    const size_t provider = provider_in_place(cost, place),
                 figure = column - FIRST_TIME - 2 * place;
    if (line && !line->adapted && figure != TIME)
        return BLANK_CELL;
    const struct step_cost step = line ? model_line_cost(cost, table->group, line, provider)
                                       : table->summary.totals[provider];
    const struct table_cell cell = figure_cell(&step, figure);
    return cell_styled(cell, cell.style | (line ? 0 : STYLE_BOLD));
}

bool cost_table_has_estimate(const struct cost_table *table)
{
    for (size_t i = 0; i < table->summary.cost->provider_count; i++)
        if (table->summary.totals[i].is_estimate)
            return true;
    return false;
}

static bool has_unsure_overhead(const struct model_cost *cost, size_t group)
{
    for (const struct cost_line *line = cost->lines; line < cost->lines + cost->line_count; line++)
        for (size_t i = 0; line->adapted && i < cost->provider_count; i++)
            if (estimate_may_be(model_line_cost(cost, group, line, i).overhead, 0))
                return true;
    return false;
}

void cost_print_group(struct printer *printer, const struct model_cost *cost, size_t group,
                      const struct budgets *budgets)
{
    struct cost_table own;
    const struct table table = cost_table_of(&own, cost, group, budgets);
    own.name_width = printer->width < WIDE_TERMINAL ? NARROW_NAME : CELL_TEXT_SIZE - 1;
    print_title(printer, "Time for one step's linear layers: %s",
                model_cost_title(cost, group).text);
    print_table(printer, &table);
    if (cost_table_has_estimate(&own))
        print_sentences(printer,
                        "~ is from the adapter timed alone, where the layer's noise hides it.");
    if (has_unsure_overhead(cost, group))
        print_sentences(printer, UNSURE_MARK " follows a figure when " UNSURE_MEANING ".");
    print_gap(printer);
    for (enum model_topic topic = 0; topic < TOPIC_COUNT; topic++)
        print_sentences(printer, cost_summary_say(&own.summary, topic).text);
}
