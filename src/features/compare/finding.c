#include "features/compare/finding.h"

struct estimate change_of_figure(const struct change *change, enum statistic figure)
{
    const struct figure_change *const own = &change->figures[figure];
    return (struct estimate){expm1((double)own->value), expm1((double)own->low),
                             expm1((double)own->high)};
}

enum exemption change_exemption(const struct change *change)
{
    switch (change->outcome) {
    case OUTCOME_BROKEN:
    case OUTCOME_REGRESSION:
        return EXEMPT_NOT;
    case OUTCOME_ONLY_OLD:
        return EXEMPT_ONLY_OLD;
    case OUTCOME_ONLY_NEW:
        return EXEMPT_ONLY_NEW;
    case OUTCOME_UNJUDGED:
        return EXEMPT_UNTIMED;
    case OUTCOME_MENDED:
        return EXEMPT_MENDED;
    default:
        break;
    }
    if (!change->is_under_test)
        return change->is_baseline ? EXEMPT_BASELINE : EXEMPT_LIBRARY;
    /* Heat and neighbours only slow a run, so a new row that passes in spite of them has passed. */
    if (change->doubt == DOUBT_HOT || change->sides[OLD].row->soundness == UNSOUND_HOT)
        return EXEMPT_HOT;
    return change->doubt == DOUBT_DISTURBED ? EXEMPT_DISTURBED : EXEMPT_NOT;
}

struct finding change_finding(const struct change *change)
{
    struct finding finding = {
        change_basis(change) ? "typical" : NULL,
        {(double)change->sides[OLD].median_ns, (double)change->sides[NEW].median_ns},
        change->slowdown,
    };
    if (!finding.figure || change->typical_outcome == change->outcome)
        return finding;
    float most = -INFINITY;
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++) {
        const struct figure_change *const own = &change->figures[figure];
        if (own->outcome != change->outcome || own->value <= most)
            continue;
        most = own->value;
        finding = (struct finding){statistic_name(figure),
                                   {(double)own->ns[OLD], (double)own->ns[NEW]},
                                   change_of_figure(change, figure)};
    }
    return finding;
}

const char *exemption_name(enum exemption exemption)
{
    static const char *const names[EXEMPT_COUNT] = {
        [EXEMPT_ONLY_OLD] = "only_old", [EXEMPT_ONLY_NEW] = "only_new",
        [EXEMPT_UNTIMED] = "untimed",   [EXEMPT_MENDED] = "mended",
        [EXEMPT_HOT] = "hot",           [EXEMPT_DISTURBED] = "disturbed",
        [EXEMPT_LIBRARY] = "library",   [EXEMPT_BASELINE] = "baseline",
    };
    return names[exemption];
}
