/* Helpers for writing sentences and percentages. */
#ifndef REPORT_WORDING_H
#define REPORT_WORDING_H

#include "base/text.h"
#include "base/units.h"
#include "stats/estimate.h"

/* A phrase or whole sentences, or empty where there is nothing to say. */
struct remark {
    char text[768];
};

enum trust { TRUST_NOT_YET, TRUST_SETTLED, TRUST_DOUBTFUL, TRUST_FAILED };

#define TRUST_WORDS "you can trust this figure."
#define NOT_YET_WORDS "do not trust this figure yet."

/* What a report or a view leads with. */
struct answer {
    char text[sizeof(struct remark)];
    size_t trust_from; /* the offset of the words that say how far to trust it */
    enum trust trust;
};

/* Ends the answer with those words. */
__attribute__((format(printf, 3, 4))) void answer_end(struct answer *answer, enum trust trust,
                                                      const char *format, ...);

__attribute__((format(printf, 1, 2))) struct quantity quantity_format(const char *format, ...);

/* Appends to the `text` member of the struct that `holder` points to. */
#define SAY(holder, ...) text_append((holder)->text, sizeof(holder)->text, __VA_ARGS__)

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* As "00:42". It is rounded up, so that it shows zero only at the end. */
struct quantity time_left_text(double ns);

/* `decimals`, or more if a small percentage needs them to show two digits. */
int percent_decimals(double fraction, int decimals);

/* As units_percent(), but a small share is not rounded away: 0.023%. */
struct quantity percent_visible(double fraction);

/* Follows a change whose interval includes zero. */
#define UNSURE_MARK "?"
#define UNSURE_MEANING "its interval includes zero, so it may be noise"

/* As "+3.6%", or "+0.4%?" with that mark; "unknown" for NaN. */
struct quantity change_text(struct estimate change);

/* As "+3.6% (+2.9 to +4.1)", or "+0.4% (-0.2 to +1.0, so it may be noise)". */
struct remark change_with_interval(struct estimate change);

/* The same without plus signs, for a sentence that gives the direction: "3.6% (2.9 to 4.1)". */
struct remark share_with_interval(struct estimate share);

#endif
