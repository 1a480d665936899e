#include "report/case_table.h"

#include <stddef.h>

#include "base/sizes.h"
#include "report/remarks.h"

#define NO_FIGURE ((struct table_cell){NAN, STYLE_FAINT, "-"})

static struct table_cell sorted_by(double value, struct table_cell cell)
{
    cell.value = value;
    return cell;
}

static struct table_cell name(const struct variant_result *row)
{
    return cell_text(row->variant.name);
}

static struct table_cell kernel(const struct variant_result *row)
{
    return *row->facts.kernel ? cell_styled(cell_text(row->facts.kernel), STYLE_FAINT) : NO_FIGURE;
}

static struct table_cell speedup(const struct variant_result *row)
{
    const double value = row->versus[VERSUS_BASELINE].speedup.value;
    return isnan(value) ? NO_FIGURE
                        : sorted_by(value, cell_styled(cell_format("%sx", units_ratio(value).text),
                                                       STYLE_BOLD));
}

static struct table_cell interval(const struct variant_result *row)
{
    const struct estimate ratio = row->versus[VERSUS_BASELINE].speedup;
    if (!(ratio.low > 0 && isfinite(ratio.high)))
        return NO_FIGURE;
    return sorted_by(
        ratio.low, cell_format("%s-%s", units_ratio(ratio.low).text, units_ratio(ratio.high).text));
}

static struct table_cell verdict(const struct variant_result *row)
{
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    if (!versus->exists || isnan(versus->speedup.low))
        return NO_FIGURE;
    return cell_styled(cell_text(verdict_name(versus->verdict)), style_of_verdict(versus->verdict));
}

static struct table_cell overhead(const struct variant_result *row)
{
    if (!row->versus[VERSUS_BASE].exists || !overhead_is_meaningful(row))
        return BLANK_CELL;
    if (isnan(row->overhead.value))
        return NO_FIGURE;
    return sorted_by(row->overhead.value,
                     cell_styled(cell_text(change_text(row->overhead).text),
                                 estimate_may_be(row->overhead, 0) ? STYLE_FAINT : STYLE_BOLD));
}

static struct table_cell roofline(const struct variant_result *row)
{
    return isnan(row->roof.share)
               ? NO_FIGURE
               : sorted_by(row->roof.share, cell_text(remark_on_roof(&row->roof).text));
}

static struct table_cell rounding(const struct variant_result *row)
{
    const double value = row->facts.rounding_error;
    return isnan(value) ? NO_FIGURE : cell_format("%s%%", units_number(100 * value).text);
}

static struct table_cell samples(const struct variant_result *row)
{
    return cell_number((double)row->samples);
}

static struct table_cell outliers(const struct variant_result *row)
{
    return cell_number((double)row->outliers);
}

static struct table_cell origin(const struct variant_result *row)
{
    static const char *const texts[2][2] = {{"", "your adapter"},
                                            {"tuned settings", "tuned, your adapter"}};
    return cell_styled(cell_text(texts[row->variant.is_tuned][row->facts.has_real_adapter]),
                       STYLE_ACCENT);
}

static struct quantity in_powers_of_ten(double value)
{
    return quantity_format("%.0e", value);
}

/* A column's cells come from a function, or are one double of the variant's result. */
struct cell_source {
    struct table_cell (*cell)(const struct variant_result *row);
    size_t offset;
    bool is_label;
    bool is_comparison; /* which the baseline and the references do not have */
    bool skips_f32;     /* blank in an f32 case */
    bool is_optional;   /* blank until it is known */
};

#define NUMBER(member) .offset = offsetof(struct variant_result, member)
#define TEXT .is_text = true
#define DETAIL .is_screen_only = true

// clang-format off
#define EACH_COLUMN(X) \
    X(("impl", 8, 0, TEXT),                              (.cell = name)) \
    X(("what it runs", 12, 7, TEXT),                     (.is_label = true)) \
    X(("uses", 4, 3, TEXT, DETAIL),                      (.cell = origin)) \
    X(("min", 7, 14, .format = units_duration, DETAIL),  (NUMBER(ns.min))) \
    X(("median", 7, 0, .format = units_duration),        (NUMBER(ns.median))) \
    X(("overhead", 8, .drop_order = 1),                  (.cell = overhead)) \
    X(("p95", 7, 15, .format = units_duration, DETAIL),  (NUMBER(ns.p95))) \
    X(("p99", 7, 3, .format = units_duration),           (NUMBER(ns.p99))) \
    X(("p99.9", 7, 16, .format = units_duration, DETAIL), (NUMBER(ns.p999))) \
    X(("GFLOP/s", 7, 6, .format = units_number),         (NUMBER(gflops))) \
    X(("GB/s", 4, 11, .format = units_number, DETAIL),   (NUMBER(gbps))) \
    X(("rows/s", 6, 17, .format = units_count, DETAIL),  (NUMBER(rows_per_s))) \
    X(("roofline", 12, 5, TEXT),                         (.cell = roofline)) \
    X(("speedup", 7, .drop_order = 1),                   (.cell = speedup, .is_comparison = true)) \
    X(("speedup CI", 9, .drop_order = 3),                (.cell = interval, .is_comparison = true)) \
    X(("verdict", 12, 2, TEXT),                          (.cell = verdict, .is_comparison = true)) \
    X(("watts", 5, 3, .format = units_number, DETAIL),   (NUMBER(energy.watts), .is_optional = true)) \
    X(("per call", 8, 3, .format = units_joules, DETAIL), (NUMBER(energy.joules_per_call), .is_optional = true)) \
    X(("est. hours", 10, 8, .format = units_number, DETAIL), (NUMBER(energy.battery_hours), .is_optional = true)) \
    X(("IPC", 4, 9, .format = units_number),             (NUMBER(instructions_per_cycle), .is_optional = true)) \
    X(("cache hit", 9, 11, .format = units_percent),     (NUMBER(cache_hit_rate), .is_optional = true)) \
    X(("CV", 5, 8, .format = units_percent),             (NUMBER(cv))) \
    X(("n", 5, 9, .format = units_count),                (.cell = samples)) \
    X(("outliers", 8, 13, .format = units_count, DETAIL), (.cell = outliers)) \
    X(("max err", 7, 12, .format = in_powers_of_ten, DETAIL), (NUMBER(rel_error))) \
    X(("rounding", 8, 7, DETAIL),                        (.cell = rounding, .skips_f32 = true)) \
    X(("memory", 8, 18, .format = units_bytes, DETAIL),  (NUMBER(memory_bytes))) \
    X(("kernel", 8, 10, TEXT),                           (.cell = kernel))

#define BRACED(...) {__VA_ARGS__},
#define COLUMN(column, source) BRACED column
#define SOURCE(column, source) BRACED source
// clang-format on

static const struct table_column columns[] = {EACH_COLUMN(COLUMN)};
static const struct cell_source sources[] = {EACH_COLUMN(SOURCE)};

static struct table_cell cell_of(const void *context, size_t index, size_t column)
{
    const struct case_result *const result = context;
    const struct variant_result *const row = &result->variants[index];
    const struct cell_source *const source = &sources[column];
    if (source->skips_f32 && result->problem.dtype == DTYPE_F32)
        return BLANK_CELL;
    if (source->is_label)
        return cell_text(variant_label(result, row).text);
    if (source->cell == speedup && index == 0 && result->row_count > 1)
        return (struct table_cell){1, STYLE_FAINT, "1x"};
    if (source->is_comparison && (index == 0 || result_is_reference(result, row)))
        return source->cell != verdict
                   ? BLANK_CELL
                   : cell_styled(cell_text(index == 0 ? "baseline" : "reference"), STYLE_FAINT);
    if (source->cell)
        return source->cell(row);
    const double value = *(const double *)((const char *)row + source->offset);
    if (isfinite(value) && row->samples > 0)
        return cell_number(value);
    return source->is_optional ? BLANK_CELL : cell_number(NAN);
}

static const char *error_of(const void *context, size_t index)
{
    const struct variant_result *const row =
        &((const struct case_result *)context)->variants[index];
    return row->failed ? row->error.message : NULL;
}

struct table case_table(const struct case_result *result)
{
    return (struct table){columns, COUNT_OF(columns),    result->row_count, cell_of,
                          result,  .row_error = error_of};
}

enum { ALONE, WATTS, JOULES, CALLS_PER_JOULE, BATTERY, ENERGY_COLUMNS };

static void fill_energy(const void *context, size_t index, struct table_cell *cells)
{
    const struct case_result *const result = context;
    const bool is_idle = index == result->row_count;
    const struct energy energy = is_idle ? result->idle : result->variants[index].energy;
    cells[ALONE] = cell_text(is_idle ? "(idle)" : result->variants[index].variant.name);
    cells[WATTS] = cell_number(energy.watts);
    cells[JOULES] = is_idle ? NO_FIGURE : cell_number(1e3 * energy.joules_per_call);
    cells[CALLS_PER_JOULE] = is_idle ? NO_FIGURE : cell_number(1 / energy.joules_per_call);
    if (!isnan(energy.battery_hours))
        cells[BATTERY] = cell_number(energy.battery_hours);
}

struct table case_energy_table(const struct case_result *result)
{
    static const struct table_column energy_columns[ENERGY_COLUMNS] = {
        [ALONE] = {"alone", 8, TEXT},
        [WATTS] = {"watts", 7, .format = units_number},
        [JOULES] = {"mJ a call", 10, .format = units_number},
        [CALLS_PER_JOULE] = {"calls a joule", 14, .format = units_number},
        [BATTERY] = {"battery hours, est.", .format = units_number},
    };
    return (struct table){energy_columns, ENERGY_COLUMNS, result->row_count + 1,
                          .fill_row = fill_energy, .context = result};
}
