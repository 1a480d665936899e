#include "tui/views/live/columns.h"

#include "base/text.h"
#include "report/remarks.h"
#include "report/wording.h"
#include "tui/format.h"

static const struct table_entry absent = {NAN, STYLE_TEXT, ""}, not_yet = {NAN, STYLE_FAINT, "-"};

static struct table_entry entry_of(unsigned style, const char *prefix, const char *text,
                                   const char *suffix)
{
    struct table_entry entry = {.style = style};
    text_format(entry.text, sizeof entry.text, "%s%s%s", prefix, text, suffix);
    return entry;
}

static struct table_entry kernel(const struct variant_result *variant)
{
    return *variant->facts.kernel ? entry_of(STYLE_FAINT, "", variant->facts.kernel, "") : not_yet;
}

static struct table_entry speedup(const struct variant_result *variant)
{
    const double value = variant->versus[VERSUS_BASELINE].speedup.value;
    return isnan(value) ? not_yet : entry_of(STYLE_BOLD, "", units_number(value).text, "×");
}

/* Both ends, since it may be lopsided, and rounded outward. */
static struct table_entry interval(const struct variant_result *variant)
{
    const struct estimate ratio = variant->versus[VERSUS_BASELINE].speedup;
    if (!(ratio.low > 0 && isfinite(ratio.high)))
        return not_yet;
    const int magnitude = (int)floor(log10(ratio.value));
    const int decimals = magnitude < 0 ? 1 - magnitude : int_max(0, 2 - magnitude);
    const double unit = pow(10, -decimals);
    struct table_entry entry = {.style = STYLE_TEXT};
    text_format(entry.text, sizeof entry.text, "%.*f–%.*f", decimals,
                unit * floor(ratio.low / unit), decimals, unit * ceil(ratio.high / unit));
    return entry;
}

static struct table_entry verdict(const struct variant_result *variant)
{
    const struct comparison *const versus = &variant->versus[VERSUS_BASELINE];
    if (!versus->exists || isnan(versus->speedup.low))
        return not_yet;
    return entry_of(style_of_verdict(versus->verdict), "", verdict_name(versus->verdict), "");
}

static struct table_entry overhead(const struct variant_result *variant)
{
    if (!overhead_is_the_adapters(variant))
        return absent;
    return isnan(variant->overhead.value)
               ? not_yet
               : entry_of(estimate_may_be(variant->overhead, 0) ? STYLE_FAINT : STYLE_TEXT, "",
                          change_text(variant->overhead).text, "");
}

static struct table_entry roofline(const struct variant_result *variant)
{
    return isnan(variant->roof.share)
               ? not_yet
               : entry_of(STYLE_TEXT, "", remark_on_roof(&variant->roof).text, "");
}

static struct table_entry ran_in(const struct variant_result *variant)
{
    const enum dtype dtype = variant->facts.dtype;
    return variant->samples == 0 ? not_yet
                                 : entry_of(dtype == DTYPE_F32 ? STYLE_WARNING : STYLE_TEXT, "",
                                            dtype_name(dtype), "");
}

static struct table_entry rounding(const struct variant_result *variant)
{
    const double value = variant->facts.rounding_error;
    return isnan(value) ? not_yet : entry_of(STYLE_TEXT, "", units_number(100 * value).text, "%");
}

static struct table_entry samples(const struct variant_result *variant)
{
    return entry_of(STYLE_TEXT, "", units_count((double)variant->samples).text, "");
}

static struct table_entry outliers(const struct variant_result *variant)
{
    return entry_of(STYLE_TEXT, "", units_count((double)variant->outliers).text, "");
}

static struct table_entry origin(const struct variant_result *variant)
{
    static const char *const texts[2][2] = {{"", "your adapter"},
                                            {"tuned settings", "tuned, your adapter"}};
    return entry_of(STYLE_ACCENT, "",
                    texts[variant->variant.is_tuned][variant->facts.has_real_adapter], "");
}

static struct quantity in_powers_of_ten(double value)
{
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.0e", value);
    return quantity;
}

#define NUMBER(member) .offset = offsetof(struct variant_result, member)

/* A column either has its own function, or shows one double of the result. */
static const struct {
    struct table_column layout;
    struct table_entry (*entry)(const struct variant_result *variant);
    const char *for_baseline; /* in place of a comparison with itself */
    bool needs_rounding;      /* it is only for a case that is not f32 */
    bool is_optional;         /* it is left out until it is known */
    size_t offset;
} columns[] = {
    {{"kernel", 8, 10, .is_text = true}, .entry = kernel},
    {{"ran in", 6, 2, .is_text = true}, .entry = ran_in, .needs_rounding = true},
    {{"uses", 4, 3, .is_text = true}, .entry = origin},
    {{"min", 7, 14, .format = units_duration}, NUMBER(ns.min)},
    {{"median", 7, 0, .format = units_duration}, NUMBER(ns.median)},
    {{"p95", 7, 15, .format = units_duration}, NUMBER(ns.p95)},
    {{"p99", 7, 3, .format = units_duration}, NUMBER(ns.p99)},
    {{"p99.9", 7, 16, .format = units_duration}, NUMBER(ns.p999)},
    {{"GFLOP/s", 7, 4, .format = units_number}, NUMBER(gflops)},
    {{"GB/s", 4, 11, .format = units_number}, NUMBER(gbps)},
    {{"rows/s", 6, 17, .format = units_count}, NUMBER(rows_per_s)},
    {{"roofline", 12, 6, .is_text = true}, .entry = roofline},
    {{"speedup", 7, .rank = 1}, .entry = speedup, .for_baseline = ""},
    {{"95% CI", 9, .rank = 2}, .entry = interval, .for_baseline = ""},
    {{"verdict", 12, 2, .is_text = true}, .entry = verdict, .for_baseline = "baseline"},
    {{"overhead", 8, .rank = 5}, .entry = overhead},
    {{"watts", 5, 3, .format = units_number}, NUMBER(energy.watts), .is_optional = true},
    {{"per call", 8, 3, .format = format_joules},
     NUMBER(energy.joules_per_call),
     .is_optional = true},
    {{"est. hours", 10, 8, .format = units_number},
     NUMBER(energy.battery_hours),
     .is_optional = true},
    {{"IPC", 4, 9, .format = units_number}, NUMBER(instructions_per_cycle), .is_optional = true},
    {{"cache hit", 9, 11, .format = units_percent}, NUMBER(cache_hit_rate), .is_optional = true},
    {{"CV", 5, 8, .format = units_percent}, NUMBER(cv)},
    {{"n", 5, .rank = 9}, .entry = samples},
    {{"outliers", 8, .rank = 13}, .entry = outliers},
    {{"max err", 7, 12, .format = in_powers_of_ten}, NUMBER(rel_error)},
    {{"rounding", 8, .rank = 7}, .entry = rounding, .needs_rounding = true},
    {{"memory", 8, 18, .format = units_bytes}, NUMBER(memory_bytes)},
};
_Static_assert(sizeof columns == COLUMN_COUNT * sizeof *columns, "COLUMN_COUNT is out of date");

const struct table_column *column_at(size_t column)
{
    return &columns[column].layout;
}

struct table_entry column_entry(size_t column, const struct case_result *result, size_t row)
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
    return entry_of(STYLE_TEXT, "", columns[column].layout.format(value).text, "");
}
