#include "features/cost/table.h"

#include <string.h>

#include "features/cost/remarks.h"
#include "features/cost/runtimes.h"
#include "report/wording.h"

/* Each provider but the leading one then has a time and an overhead. */
enum { MODULE, SHAPE, TYPE, COUNT, RANK, BASE, ADAPTED, ADDS, ARITHMETIC, FIRST_OTHER };
_Static_assert((int)BASE == (int)COST_BASE_COLUMN, "table.h names this column");

enum { WIDE_TERMINAL = 140, NARROW_NAME = 24 };

static size_t provider_of(const struct model_cost *cost, size_t column)
{
    if (column < FIRST_OTHER)
        return cost->leading;
    const size_t place = (column - FIRST_OTHER) / 2;
    return place + (place >= cost->leading);
}

/* The leading column that shows the same figure. */
static size_t figure_of(size_t column)
{
    if (column < FIRST_OTHER)
        return column;
    return (column - FIRST_OTHER) % 2 == 0 ? BASE : ADDS;
}

struct quantity cost_provider_heading(const struct model_cost *cost, size_t group, size_t index)
{
    const struct provider *const provider = cost->providers[index];
    return quantity_format(
        "%s%s", provider->title,
        provider_has_dtype(provider, model_cost_group(cost, group).dtype) ? "" : " f32");
}

/* A narrow table keeps a provider that the user asked for before it keeps OpenBLAS. */
static struct table_column other_column(struct cost_table *table, size_t column)
{
    const struct model_cost *const cost = table->summary.cost;
    const size_t provider = provider_of(cost, column);
    const bool is_time = figure_of(column) == BASE;
    struct quantity *const heading = &table->headings[column];
    *heading = is_time ? cost_provider_heading(cost, table->group, provider)
                       : quantity_format("%s adds", cost->providers[provider]->title);
    return (struct table_column){heading->text, 8, (provider == COST_OPENBLAS ? 4 : 1) + !is_time,
                                 .format = is_time ? units_duration : NULL};
}

struct table cost_table_of(struct cost_table *table, const struct model_cost *cost, size_t group,
                           const struct budgets *budgets)
{
    *table = (struct cost_table){cost_summarise(cost, group, budgets), group,
                                 .columns = {
                                     [MODULE] = {"module", 9, 0, .is_text = true},
                                     [SHAPE] = {"shape", 11, .drop_order = 3},
                                     [TYPE] = {"type", 4, .drop_order = 2, .is_text = true},
                                     [COUNT] = {"count", 4, .drop_order = 9},
                                     [RANK] = {"rank", 4, .drop_order = 7},
                                     [BASE] = {"no adapter", 7, .format = units_duration},
                                     [ADAPTED] = {"with adapter", 7, .format = units_duration},
                                     [ADDS] = {"adds", .width = 8},
                                     [ARITHMETIC] = {"arithmetic", 7, .drop_order = 8},
                                 }};
    table->columns[TYPE].is_hidden = !strchr(model_cost_types(cost, group).text, '+');
    const size_t count = FIRST_OTHER + 2 * (cost->provider_count - 1);
    for (size_t column = FIRST_OTHER; column < count; column++)
        table->columns[column] = other_column(table, column);
    return (struct table){table->columns, count, model_cost_layout(cost, group)->line_count + 1,
                          cost_table_cell, .context = table};
}

static struct table_cell sorted_by(double value, struct table_cell cell)
{
    cell.value = value;
    return cell;
}

static struct table_cell whole_cell(size_t value)
{
    return sorted_by((double)value, cell_format("%zu", value));
}

static struct table_cell layer_cell(const struct cost_table *table, const struct cost_line *line,
                                    size_t column)
{
    const struct model_cost *const cost = table->summary.cost;
    if (column == SHAPE)
        return sorted_by((double)(line->in * line->out),
                         cell_format("%zux%zu", line->in, line->out));
    if (column == TYPE)
        return cell_text(layer_type_name(line->type));
    if (column == COUNT)
        return whole_cell(line->count);
    if (column == RANK)
        return line->adapted ? whole_cell(model_cost_rank(cost, table->group, line)) : BLANK_CELL;
    const char *const name = model_cost_short_name(cost, line);
    const bool fits = table->name_width == 0 || strlen(name) <= table->name_width;
    return cell_styled(fits ? cell_text(name)
                            : cell_format("..%s", name + strlen(name) - table->name_width + 2),
                       STYLE_BOLD);
}

static struct table_cell figure_cell(const struct step_cost *step, size_t figure)
{
    if (figure == BASE || figure == ADAPTED)
        return cell_number(figure == BASE ? step->base_ns : step->adapted_ns);
    if (figure == ARITHMETIC)
        return sorted_by(step->arithmetic, cell_text(step_cost_arithmetic_text(step).text));
    if (isnan(step->overhead.value))
        return cell_number(NAN);
    return cell_styled(
        sorted_by(step->overhead.value, cell_text(step_cost_overhead_text(step).text)),
        estimate_may_be(step->overhead, 0) ? STYLE_FAINT : STYLE_WARNING);
}

struct table_cell cost_table_cell(const void *context, size_t row, size_t column)
{
    const struct cost_table *const table = context;
    const struct model_cost *const cost = table->summary.cost;
    const struct cost_line *const line = model_cost_line(cost, table->group, row);
    if (column < BASE && line)
        return layer_cell(table, line, column);
    if (column < BASE)
        return cell_styled(cell_text(column == MODULE ? "total" : ""), STYLE_BOLD);

    const size_t provider = provider_of(cost, column), figure = figure_of(column);
    if (line && !line->adapted && figure != BASE)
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

bool cost_table_has_noise(const struct cost_table *table)
{
    const struct model_cost *const cost = table->summary.cost;
    EACH_COST_LINE (line, cost, table->group)
        for (size_t i = 0; line->adapted && i < cost->provider_count; i++) {
            const struct estimate added = model_line_cost(cost, table->group, line, i).overhead;
            if (!isnan(added.value) && estimate_may_be(added, 0))
                return true;
        }
    return false;
}

/* A narrow table drops their columns, so each sentence stands without one. */
static void print_other_libraries(struct printer *printer, const struct cost_table *table)
{
    const struct model_cost *const cost = table->summary.cost;
    for (size_t i = 0; i < cost->provider_count; i++)
        if (i != cost->leading && !isnan(table->summary.totals[i].base_ns))
            print_formatted(printer, "For scale, %s takes %s for these layers with no adapter.",
                            cost_provider_heading(cost, table->group, i).text,
                            units_duration(table->summary.totals[i].base_ns).text);
}

static void print_runtimes(struct printer *printer, const struct model_cost *cost, size_t group,
                           const struct budgets *budgets)
{
    struct runtime_rows rows;
    const struct table table = runtime_table_of(&rows, cost, group, budgets);
    if (rows.count == 0)
        return;
    print_table(printer, &table);
    print_formatted(printer,
                    "Break-evens, and the largest ranks under %g%% overhead, are estimates.",
                    100 * rows.summaries->overhead_limit);
    print_gap(printer);
}

void cost_print_group(struct printer *printer, const struct model_cost *cost, size_t group,
                      const struct budgets *budgets)
{
    struct cost_table own;
    const struct table table = cost_table_of(&own, cost, group, budgets);
    own.name_width = printer->width < WIDE_TERMINAL ? NARROW_NAME : CELL_TEXT_SIZE - 1;
    print_title(printer, "Time for one step on %s: %s", model_cost_where(cost),
                model_cost_title(cost, group).text);
    print_answer(printer, cost_summary_answer(&own.summary).text);
    print_table(printer, &table);
    print_other_libraries(printer, &own);
    if (cost_table_has_estimate(&own))
        print_sentences(printer,
                        "~ is from the adapter timed alone, where the layer's noise hides it.");
    if (cost_table_has_noise(&own))
        print_sentences(printer, UNSURE_MARK " follows a figure when " UNSURE_MEANING ".");
    print_gap(printer);
    print_runtimes(printer, cost, group, budgets);
    for (enum model_topic topic = 0; topic < TOPIC_COUNT; topic++)
        print_sentences(printer, cost_summary_say(&own.summary, topic).text);
}

void cost_print_checks(struct printer *printer, const struct model_cost *cost, size_t group,
                       const struct budgets *budgets, enum grade least)
{
    const struct cost_summary summary = cost_summarise(cost, group, budgets);
    struct check checks[MAX_CHECKS];
    const size_t count = cost_summary_check(&summary, budgets, checks);
    for (size_t i = 0; i < count; i++)
        if (checks[i].grade >= least)
            print_formatted(printer, "Budget, %s.", check_describe(&checks[i]).text);
}

void cost_print_adapter_notes(struct printer *printer, const struct adapter *adapter)
{
    if (*adapter->assumed)
        print_formatted(printer, "Assumed: %s.", adapter->assumed);
    if (*adapter->not_timed)
        print_formatted(printer, "Not timed: %s.", adapter->not_timed);
}

void cost_print_caveats(struct printer *printer, const struct model_cost *cost)
{
    print_gap(printer);
    print_sentences(printer, model_cost_caveats(cost).text);
    cost_print_adapter_notes(printer, cost->adapter);
}
