/* Which sensors get a plot, and on what scale. */
#include "tui/views/machine/machine.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/readings.h"

#define COOLEST_SHOWN_C 40.0
#define LEAST_SHARE_SHOWN 0.05

enum measure { CELSIUS, MHZ, WATTS, SHARE, CPUS };

/* From the top of the screen down. The lowest ranks get a plot first. */
static const struct lane_kind {
    const char *title;
    size_t offset;
    enum measure measure;
    int rank;
    unsigned style;
    const char *missed; /* its name in "Not read"; NULL if few machines have it */
} kinds[] = {
    {"GPU temperature", GAUGE_AT(gpu.temperature), CELSIUS, 0, STYLE_VARIANT, NULL},
    {"GPU clock", GAUGE_AT(gpu.frequency), MHZ, 0, STYLE_ACCENT, NULL},
    {"GPU power", GAUGE_AT(gpu.power), WATTS, 0, STYLE_VARIANT + 3, NULL},
    {"GPU busy", GAUGE_AT(gpu.utilisation), SHARE, 0, STYLE_VARIANT + 5, NULL},
    {"CPU temperature", GAUGE_AT(temperature), CELSIUS, 1, STYLE_GOOD, "temperature"},
    {"CPU clock", GAUGE_AT(frequency), MHZ, 1, STYLE_ACCENT, "clock"},
    {"Power", GAUGE_AT(power), WATTS, 1, STYLE_VARIANT + 3, "power"},
    {"Other programs", GAUGE_AT(other_load), CPUS, 2, STYLE_VARIANT + 2, NULL},
    {"CPU pressure", GAUGE_AT(pressure), SHARE, 2, STYLE_VARIANT + 1, "pressure"},
    {"Steal time", GAUGE_AT(steal), SHARE, 2, STYLE_VARIANT + 6, "steal"},
    {"Quota stalls", GAUGE_AT(cgroup_throttled), SHARE, 2, STYLE_VARIANT, NULL},
    {"CPUs busy", GAUGE_AT(busy), SHARE, 3, STYLE_VARIANT + 7, NULL},
};

enum { LAST_RANK = 4 };

_Static_assert(COUNT_OF(kinds) <= MAX_LANES, "raise MAX_LANES");

static const struct gauge *gauge_for(const struct machine_readings *readings,
                                     const struct lane_kind *kind)
{
    return gauge_of(readings, &(struct gauge_kind){.offset = kind->offset});
}

/* `pick` is fmin or fmax. NaN if there was no reading. */
static double extreme(const struct gauge *gauge, double (*pick)(double, double))
{
    double value = NAN;
    for (size_t i = 0; i < gauge->history_count; i++)
        value = pick(value, (double)gauge->history[i]);
    return value;
}

static struct quantity format_cpus(double cpus)
{
    return quantity_format("%.1f", cpus);
}

static const char *meaning_of(const struct lane_kind *kind)
{
    if (kind->offset == GAUGE_AT(pressure))
        return "waiting for CPU";
    if (kind->offset == GAUGE_AT(steal))
        return "lost to VM host";
    return kind->measure == CPUS ? "CPUs kept busy" : NULL;
}

static struct scale scale_for(const struct machine_readings *readings, const struct lane_kind *kind)
{
    const struct gauge *const gauge = gauge_for(readings, kind);
    const double most = extreme(gauge, fmax);
    if (kind->measure == CELSIUS)
        return (struct scale){fmin(COOLEST_SHOWN_C, 10 * floor(extreme(gauge, fmin) / 10 - 0.5)),
                              fmax(10 * ceil(most / 10), fmax(readings->critical_c, HOT_ABOVE_C)),
                              false, format_celsius};
    if (kind->measure == MHZ) {
        const double top = gauge == &readings->frequency ? readings->policy.max_mhz : 0;
        return (struct scale){0, 500 * ceil(fmax(fmax(most, top), 1) / 500), false, format_clock};
    }
    if (kind->measure == CPUS)
        return (struct scale){0, scale_round_up(fmax(most, 1)), false, format_cpus};
    if (kind->measure == WATTS)
        return (struct scale){0, scale_round_up(fmax(most, 1)), false, format_watts};
    return (struct scale){0, scale_round_up(fmin(fmax(most, LEAST_SHARE_SHOWN), 1)), false,
                          units_percent};
}

/* A gauge that has only read 0 ranks last. With a GPU, `power` duplicates its power: skip it. */
static int rank_of(const struct machine_readings *readings, const struct lane_kind *kind)
{
    const struct gauge *const gauge = gauge_for(readings, kind);
    const double most = extreme(gauge, fmax);
    if (isnan(most) || (gauge == &readings->power && readings->gpu.name[0]))
        return LAST_RANK + 1;
    return most > 0 ? kind->rank : LAST_RANK;
}

struct lanes lanes_choose(const struct machine_readings *readings, size_t most)
{
    int ranks[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        ranks[i] = rank_of(readings, &kinds[i]);
    struct lanes lanes = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t ahead = 0;
        for (size_t j = 0; j < COUNT_OF(kinds); j++)
            ahead += ranks[j] < ranks[i] || (ranks[j] == ranks[i] && j < i);
        const struct gauge *const gauge = gauge_for(readings, &kinds[i]);
        if (ranks[i] <= LAST_RANK && ahead < most)
            lanes.list[lanes.count++] =
                (struct lane){kinds[i].title, meaning_of(&kinds[i]),
                              gauge,          scale_for(readings, &kinds[i]),
                              kinds[i].style, gauge == &readings->temperature};
    }
    return lanes;
}

/* Gives each reason without its fix, which the findings panel has. */
struct remark lanes_unread(const struct machine_readings *readings)
{
    struct remark line = {""};
    for (const struct lane_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const struct gauge *const gauge = gauge_for(readings, kind);
        if (kind->missed && *gauge->source && isnan(extreme(gauge, fmax)))
            text_append(line.text, sizeof line.text, "%s %s (%.*s)",
                        *line.text ? "," : "Not read:", kind->missed,
                        (int)strcspn(gauge->source, ":"), gauge->source);
    }
    return line;
}
