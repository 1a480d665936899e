/* Parses the value of --budget, and sizes in the same units. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "options/table.h"
#include "report/budget.h"

static const struct unit {
    const char *name;
    unsigned metrics;
    double size;
} units[] = {
#define TIMES (1 << METRIC_MEDIAN | 1 << METRIC_P99)
#define BYTES (1 << METRIC_MEMORY)
    {"ns", TIMES, 1},
    {"us", TIMES, 1e3},
    {"µs", TIMES, 1e3},
    {"ms", TIMES, 1e6},
    {"s", TIMES, 1e9},
    {"B", BYTES, 1},
    {"KiB", BYTES, 0x1p10},
    {"MiB", BYTES, 0x1p20},
    {"GiB", BYTES, 0x1p30},
    {"K", BYTES, 0x1p10},
    {"M", BYTES, 0x1p20},
    {"G", BYTES, 0x1p30},
    {"kB", BYTES, 1e3},
    {"MB", BYTES, 1e6},
    {"GB", BYTES, 1e9},
    {"", 1 << METRIC_WATTS | 1 << METRIC_CALLS_PER_JOULE, 1},
    {"W", 1 << METRIC_WATTS, 1},
    {"k", 1 << METRIC_CALLS_PER_JOULE, 1e3},
    {"h", 1 << METRIC_BATTERY, 1},
    {"%", 1 << METRIC_OVERHEAD, 0.01},
};

static bool add(struct budgets *budgets, enum metric metric, double limit, struct error *error)
{
    if (budgets->count == MAX_BUDGETS)
        return FAIL(error, "--budget takes %d limits at most", MAX_BUDGETS);
    budgets->list[budgets->count++] = (struct budget){metric, limit};
    return true;
}

static bool add_set(const char *name, struct budgets *budgets, struct error *error)
{
    for (size_t i = 0; i < LATENCY_CLASS_COUNT; i++)
        if (strcasecmp(name, latency_classes[i].name) == 0)
            return add(budgets, METRIC_MEDIAN, latency_classes[i].limit_ns, error);
    if (strcasecmp(name, "energy") == 0)
        return add(budgets, METRIC_CALLS_PER_JOULE, 1000, error) &&
               add(budgets, METRIC_WATTS, 5, error) && add(budgets, METRIC_BATTERY, 8, error);
    budgets->enforces_default |= strcasecmp(name, "default") == 0;
    return strcasecmp(name, "default") == 0 ||
           FAIL(error,
                "--budget '%.64s' has no limit: write one in quotes, as 'p99<2ms', or name "
                "default, energy, real-time, interactive or batch",
                name);
}

static bool find_metric(char *name, size_t *metric, struct error *error)
{
    const char *names[METRIC_COUNT];
    for (size_t i = 0; i < METRIC_COUNT; i++)
        names[i] = metric_kinds[i].name;
    name = text_trim(name);
    for (char *at = name; (at = strpbrk(at, "_ "));)
        *at = '-';
    return text_choose(name, names, METRIC_COUNT, "budget", metric, error);
}

/* A number above zero, with one of the metric's units. */
static bool parse_amount(char *text, size_t metric, double *amount)
{
    char *unit;
    const double number = strtod(text, &unit);
    unit = text_trim(unit);
    for (size_t i = 0; i < COUNT_OF(units) && number > 0; i++) {
        *amount = number * units[i].size;
        if (units[i].metrics & 1u << metric && strcasecmp(unit, units[i].name) == 0)
            return isfinite(*amount);
    }
    return false;
}

bool parse_bytes(const struct option_row *row, const char *text, void *field, struct error *error)
{
    char copy[64];
    text_copy(copy, sizeof copy, text);
    return parse_amount(copy, METRIC_MEMORY, field) ||
           FAIL(error, "%s '%s' is no size: give a number above zero and a unit, as 24GiB or 500MB",
                row->name, copy);
}

static bool add_item(char *item, struct budgets *budgets, struct error *error)
{
    char *const sign = strpbrk(item, "<>");
    if (!sign)
        return add_set(item, budgets, error);
    const bool is_floor = *sign == '>';
    *sign = '\0';
    size_t metric;
    if (!find_metric(item, &metric, error))
        return false;
    const struct metric_kind *const kind = &metric_kinds[metric];
    double limit;
    if (is_floor == kind->is_floor && parse_amount(sign + 1 + (sign[1] == '='), metric, &limit))
        return add(budgets, (enum metric)metric, limit, error);
    return FAIL(error, "write a budget for %s as '%s%c%s', with a number above zero", kind->name,
                kind->name, kind->is_floor ? '>' : '<', kind->example);
}

bool parse_budgets(const struct option_row *row, const char *text, void *field, struct error *error)
{
    while (text) {
        char item[96];
        if (!values_next_item(&text, row->name, item, sizeof item, error) ||
            !add_item(item, field, error))
            return false;
    }
    return true;
}
