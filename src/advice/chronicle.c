#include "advice/chronicle.h"

#include <string.h>

#include "base/text.h"

static struct moment newest(const struct chronicle *chronicle)
{
    return chronicle->count > 0 ? chronicle->moments[chronicle->count - 1]
                                : (struct moment){.celsius = NAN};
}

/* It has no latency yet, and so breaks the lines. */
static struct moment *add(struct chronicle *chronicle, double seconds, double celsius,
                          unsigned marks)
{
    seconds = fmax(seconds, newest(chronicle).seconds);
    if (chronicle->count == CHRONICLE_MOMENTS)
        memmove(chronicle->moments, chronicle->moments + 1,
                --chronicle->count * sizeof *chronicle->moments);
    struct moment *const moment = &chronicle->moments[chronicle->count++];
    *moment = (struct moment){seconds, celsius, .marks = marks};
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        moment->ns[i] = (struct period_latency){NAN, NAN, NAN};
    return moment;
}

void chronicle_begin(struct chronicle *chronicle, unsigned marks)
{
    const struct moment last = newest(chronicle);
    if (chronicle->count > 0)
        add(chronicle, last.seconds, last.celsius, marks);
    chronicle->try = (struct chronicle_try){.start_s = last.seconds};
}

size_t chronicle_column(const struct chronicle *chronicle, const char *name)
{
    size_t column = 0;
    while (column < MAX_VARIANTS && strcmp(chronicle->names[column], name) != 0)
        column++;
    return column;
}

static void set_latency(struct chronicle *chronicle, struct moment *moment, const char *name,
                        struct period_latency ns)
{
    size_t column = chronicle_column(chronicle, name);
    if (column == MAX_VARIANTS)
        column = chronicle_column(chronicle, "");
    if (column == MAX_VARIANTS)
        return;
    text_copy(chronicle->names[column], VARIANT_NAME_SIZE, name);
    moment->ns[column] = ns;
}

/* A cause that holds for the whole case marks the period in which it came to light. */
static void add_period(struct chronicle *chronicle, const struct case_result *result,
                       const struct period *period)
{
    struct chronicle_try *const try = &chronicle->try;
    const bool is_disturbed =
        period->marks & PERIOD_PREEMPTED || result->conditions.disturbances & ~try->disturbances;
    if (period->marks & PERIOD_PAUSED)
        add(chronicle, 0, NAN, 0);
    /* Its highest reading is from before the cool-down, which has its own moments. */
    const double celsius =
        period->marks & PERIOD_COOLED ? result->cooling.celsius : (double)period->celsius;
    struct moment *const moment = add(chronicle, try->start_s + (double)period->seconds, celsius,
                                      is_disturbed ? 1U << MOMENT_DISTURBED : 0);
    for (size_t row = 0; row < result->row_count; row++)
        set_latency(chronicle, moment, result->variants[row].variant.name, period->ns[row]);
    try->period_s = period->seconds;
    try->disturbances = result->conditions.disturbances;
}

/* A moment a second. A timeline begins with the first round, and so after any pause before it. */
static void add_cooling(struct chronicle *chronicle, const struct case_result *result)
{
    struct chronicle_try *const try = &chronicle->try;
    const double cooled_s = ceil((double)result->cooling.total_ns / NS_PER_S);
    if (cooled_s <= try->cooled_s)
        return;
    add(chronicle, newest(chronicle).seconds + cooled_s - try->cooled_s, result->cooling.celsius,
        1U << MOMENT_COOLING);
    try->cooled_s = cooled_s;
    if (result->rounds == 0)
        try->start_s = newest(chronicle).seconds;
}

void chronicle_note(struct chronicle *chronicle, const struct case_result *result)
{
    if (result->rounds < chronicle->try.rounds)
        chronicle_begin(chronicle, 0);
    chronicle->try.rounds = result->rounds;
    for (size_t i = 0; i < result->timeline.count; i++)
        if ((double)result->timeline.periods[i].seconds > chronicle->try.period_s)
            add_period(chronicle, result, &result->timeline.periods[i]);
    if (result->phase == PHASE_COOLING)
        add_cooling(chronicle, result);
}
