/* What a change that has its outcome shows, and whether that counts as a judgement. */
#ifndef FEATURES_COMPARE_FINDING_H
#define FEATURES_COMPARE_FINDING_H

#include "features/compare/change.h"

/* Why a row's outcome says nothing of the code under test. */
enum exemption {
    EXEMPT_NOT,
    EXEMPT_ONLY_OLD,
    EXEMPT_ONLY_NEW,
    EXEMPT_UNTIMED,
    EXEMPT_MENDED,
    EXEMPT_HOT,
    EXEMPT_DISTURBED,
    EXEMPT_LIBRARY,
    EXEMPT_BASELINE,
    EXEMPT_COUNT,
};

/* As fractions of the time. */
struct estimate change_of_figure(const struct change *change, enum statistic figure);

enum exemption change_exemption(const struct change *change);

/* What the outcome rests on: the typical call if it can, or else the figure that moved most. */
struct finding {
    const char *figure; /* "typical", or a figure's name; NULL for a row without a slowdown */
    double ns[AGE_COUNT];
    struct estimate slowdown;
};
struct finding change_finding(const struct change *change);

/* NULL for a row that was judged. */
const char *exemption_name(enum exemption exemption);

#endif
