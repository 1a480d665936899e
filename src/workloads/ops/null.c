#include "base/sizes.h"
#include "base/text.h"
#include "workloads/catalog.h"
#include "workloads/providers/providers.h"

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    (void)operands, (void)variant;
    text_copy(facts->kernel, sizeof facts->kernel, "empty call");
}

static void call_nothing(void *operands, const struct variant *variant)
{
    (void)operands, (void)variant;
}

static const struct implementation implementations[] = {
    {"null", "an empty function", &our_provider, .call = call_nothing},
};

const struct workload null_workload = {
    .name = "null",
    .summary = "nothing: the cost of the harness itself",
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .describe = describe,
};
