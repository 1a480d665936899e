#include "tui/views/live/columns.h"

#include "advice/remarks.h"
#include "base/sizes.h"
#include "base/text.h"
#include "tui/geometry.h"
#include "tui/style.h"

static const struct entry absent = {"", STYLE_TEXT}, not_yet = {"-", STYLE_FAINT};

static struct entry entry_of(unsigned style, const char *prefix, const char *text,
                             const char *suffix)
{
    struct entry entry = {.style = style};
    text_format(entry.text, sizeof entry.text, "%s%s%s", prefix, text, suffix);
    return entry;
}

static struct entry kernel(const struct variant_result *variant)
{
    return *variant->facts.kernel ? entry_of(STYLE_FAINT, "", variant->facts.kernel, "") : not_yet;
}

static struct entry speedup(const struct variant_result *variant)
{
    const double value = variant->versus[VERSUS_BASELINE].speedup.value;
    return isnan(value) ? not_yet : entry_of(STYLE_BOLD, "", units_number(value).text, "×");
}

/* Both ends, since it may be lopsided, and rounded outward. */
static struct entry interval(const struct variant_result *variant)
{
    const struct estimate ratio = variant->versus[VERSUS_BASELINE].speedup;
    if (!(ratio.low > 0 && isfinite(ratio.high)))
        return not_yet;
    const int magnitude = (int)floor(log10(ratio.value));
    const int decimals = magnitude < 0 ? 1 - magnitude : int_max(0, 2 - magnitude);
    const double unit = pow(10, -decimals);
    struct entry entry = {.style = STYLE_TEXT};
    text_format(entry.text, sizeof entry.text, "%.*f–%.*f", decimals,
                unit * floor(ratio.low / unit), decimals, unit * ceil(ratio.high / unit));
    return entry;
}

static struct entry verdict(const struct variant_result *variant)
{
    const struct comparison *const versus = &variant->versus[VERSUS_BASELINE];
    if (!versus->exists || isnan(versus->speedup.low))
        return not_yet;
    return entry_of(style_of_verdict(versus->verdict), "", verdict_name(versus->verdict), "");
}

static struct entry overhead(const struct variant_result *variant)
{
    const double value = variant->overhead.value;
    if (!overhead_is_the_adapters(variant))
        return absent;
    return isnan(value) ? not_yet
                        : entry_of(STYLE_TEXT, value <= -0.0005 ? "-" : "+",
                                   units_percent(fabs(value)).text, "");
}

static struct entry roofline(const struct variant_result *variant)
{
    return isnan(variant->roof.share)
               ? not_yet
               : entry_of(STYLE_TEXT, "", remark_on_roof(&variant->roof).text, "");
}

static struct entry ran_in(const struct variant_result *variant)
{
    const enum dtype dtype = variant->facts.dtype;
    return variant->samples == 0 ? not_yet
                                 : entry_of(dtype == DTYPE_F32 ? STYLE_WARNING : STYLE_TEXT, "",
                                            dtype_names[dtype], "");
}

static struct entry rounding(const struct variant_result *variant)
{
    const double value = variant->facts.rounding_error;
    return isnan(value) ? not_yet : entry_of(STYLE_TEXT, "", units_number(100 * value).text, "%");
}

static struct entry samples(const struct variant_result *variant)
{
    return entry_of(STYLE_TEXT, "", units_count((double)variant->samples).text, "");
}

static struct entry outliers(const struct variant_result *variant)
{
    return entry_of(STYLE_TEXT, "", units_count((double)variant->outliers).text, "");
}

static struct entry origin(const struct variant_result *variant)
{
    static const char *const texts[2][2] = {{"", "your adapter"},
                                            {"tuned settings", "tuned, your adapter"}};
    return entry_of(STYLE_ACCENT, "",
                    texts[variant->variant.is_tuned][variant->facts.has_real_adapter], "");
}

static struct quantity in_joules(double joules)
{
    static const char *const units[] = {"J", "mJ", "uJ", "nJ"};
    size_t unit = 0;
    for (; joules < 1 && unit + 1 < COUNT_OF(units); unit++)
        joules *= 1000;
    struct quantity quantity = units_number(joules);
    text_append(quantity.text, sizeof quantity.text, " %s", units[unit]);
    return quantity;
}

static struct quantity in_powers_of_ten(double value)
{
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.0e", value);
    return quantity;
}

#define NUMBER(member, units) .offset = offsetof(struct variant_result, member), .format = (units)

/* A column either has its own function, or shows one double of the result. */
static const struct {
    struct column_format layout;
    struct entry (*entry)(const struct variant_result *variant);
    const char *for_baseline; /* in place of a comparison with itself */
    bool needs_rounding;      /* it is only for a case that is not f32 */
    bool is_optional;         /* it is left out until it is known */
    size_t offset;
    struct quantity (*format)(double value);
} columns[] = {
    {{"kernel", 8, 10, true}, .entry = kernel},
    {{"ran in", 6, 2, true}, .entry = ran_in, .needs_rounding = true},
    {{"uses", 4, 3, true}, .entry = origin},
    {{"min", 7, 14, false}, NUMBER(ns.min, units_duration)},
    {{"median", 7, 0, false}, NUMBER(ns.median, units_duration)},
    {{"p95", 7, 15, false}, NUMBER(ns.p95, units_duration)},
    {{"p99", 7, 3, false}, NUMBER(ns.p99, units_duration)},
    {{"p99.9", 7, 16, false}, NUMBER(ns.p999, units_duration)},
    {{"GFLOP/s", 7, 4, false}, NUMBER(gflops, units_number)},
    {{"GB/s", 4, 11, false}, NUMBER(gbps, units_number)},
    {{"rows/s", 6, 17, false}, NUMBER(rows_per_s, units_count)},
    {{"roofline", 12, 6, true}, .entry = roofline},
    {{"speedup", 7, 1, false}, .entry = speedup, .for_baseline = ""},
    {{"95% CI", 9, 2, false}, .entry = interval, .for_baseline = ""},
    {{"verdict", 12, 2, true}, .entry = verdict, .for_baseline = "baseline"},
    {{"overhead", 8, 5, false}, .entry = overhead},
    {{"watts", 5, 3, false}, NUMBER(energy.watts, units_number), .is_optional = true},
    {{"per call", 8, 3, false}, NUMBER(energy.joules_per_call, in_joules), .is_optional = true},
    {{"est. hours", 10, 8, false}, NUMBER(energy.battery_hours, units_number), .is_optional = true},
    {{"IPC", 4, 9, false}, NUMBER(instructions_per_cycle, units_number), .is_optional = true},
    {{"cache hit", 9, 11, false}, NUMBER(cache_hit_rate, units_percent), .is_optional = true},
    {{"CV", 5, 8, false}, NUMBER(cv, units_percent)},
    {{"n", 5, 9, false}, .entry = samples},
    {{"outliers", 8, 13, false}, .entry = outliers},
    {{"max err", 7, 12, false}, NUMBER(rel_error, in_powers_of_ten)},
    {{"rounding", 8, 7, false}, .entry = rounding, .needs_rounding = true},
    {{"memory", 8, 18, false}, NUMBER(memory_bytes, units_bytes)},
};
_Static_assert(sizeof columns == COLUMN_COUNT * sizeof *columns, "COLUMN_COUNT is out of date");

const struct column_format *column_format(size_t column)
{
    return &columns[column].layout;
}

struct entry column_entry(size_t column, const struct case_result *result, size_t row)
{
    const struct variant_result *const variant = &result->variants[row];
    if (columns[column].needs_rounding && result->problem.dtype == DTYPE_F32)
        return absent;
    if (row == 0 && columns[column].for_baseline)
        return entry_of(STYLE_FAINT, "", columns[column].for_baseline, "");
    if (columns[column].entry)
        return columns[column].entry(variant);
    const double value = *(const double *)((const char *)variant + columns[column].offset);
    if (!isfinite(value) || variant->samples == 0)
        return columns[column].is_optional ? absent : not_yet;
    return entry_of(STYLE_TEXT, "", columns[column].format(value).text, "");
}
