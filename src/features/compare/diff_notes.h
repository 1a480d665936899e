/* The notes on a comparison's rows, and its result in one line. */
#ifndef FEATURES_COMPARE_DIFF_NOTES_H
#define FEATURES_COMPARE_DIFF_NOTES_H

#include "features/compare/diff.h"
#include "report/wording.h"

/* As "+15.2%". */
struct quantity diff_percent(double fraction);

/* What is special about a row, as short phrases. */
struct remark change_note(const struct change *change);

/* The statistics that regressed, as "mean p99". */
struct remark change_regressed(const struct change *change);

/* The result, with the count of each outcome, and of the rows that were not judged. */
struct remark diff_headline(const struct diff *diff);

/* About the limits, the drift, the machines and the rows that were left out. */
enum { DIFF_NOTE_COUNT = 10 };
void diff_notes(const struct diff *diff, struct remark notes[DIFF_NOTE_COUNT]);

#endif
