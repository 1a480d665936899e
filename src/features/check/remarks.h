/* What a check means, in sentences. */
#ifndef FEATURES_CHECK_REMARKS_H
#define FEATURES_CHECK_REMARKS_H

#include "features/check/adapter_check.h"
#include "report/wording.h"

const char *check_stage_name(enum check_stage stage);

/* As "Adapter A on M, merged as M2". */
struct remark check_title(const struct adapter_check *check);

/* What to lead with: the verdict on the merge, if there is one, or else on the adapter. */
struct remark check_answer(const struct adapter_check *check);

/* In the order in which to read them. Each is whole sentences, or empty. */
enum check_topic {
    CHECK_ON_MERGE,   /* the likely cause of its verdict, and the fix */
    CHECK_ON_LOADING, /* these two are the faults */
    CHECK_ON_VALUES,
    CHECK_ON_OUTPUTS,
    CHECK_ON_SIZE,
    CHECK_ON_WAYS,
    CHECK_ON_GAPS, /* what was assumed or left out, and how to get it */
    CHECK_TOPICS
};
struct remark check_say(const struct adapter_check *check, enum check_topic topic);

/* "f16" or "bf16": the type of the merges that were tried in 16 bits. */
const char *check_16_bit_type(const struct adapter_check *check);

/* A percentage with two digits, however small it is. */
struct quantity check_size_text(double relative_size);

#endif
