#include "features/compare/labels.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "machine/conditions.h"
#include "workloads/catalog.h"
#include "workloads/providers/providers.h"

/* LABEL_COUNT for a flag that has no bearing on a comparison. */
static enum label label_of_flag(const char *flag)
{
    static const struct {
        const char *flag;
        enum label label;
    } kinds[] = {
        {"skewed", LABEL_DETAILS},        {"dx", LABEL_DETAILS},
        {"weak_baseline", LABEL_SETTING}, {"shared_cache", LABEL_SETTING},
        {"unpinned", LABEL_SETTING},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(flag, kinds[i].flag) == 0)
            return kinds[i].label;
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        if (strcmp(flag, disturbance_kinds[i].flag) == 0)
            return LABEL_DISTURBANCES;
    return LABEL_COUNT;
}

/* These return the end of what they wrote. */
static char *write_flags(char *text, const struct saved_row *row, enum label label)
{
    char flags[sizeof row->flags], *end = text, *rest = NULL;
    memcpy(flags, row->flags, sizeof flags);
    *end = '\0';
    for (char *flag = strtok_r(flags, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest))
        if (label_of_flag(flag) == label)
            end = stpcpy(stpcpy(end, end > text ? " " : ""), flag);
    return end + 1;
}

static char *write_labels(char *text, const struct saved_row *row)
{
    const char *const words[LABEL_COUNT] = {
        [LABEL_WORKLOAD] = row->workload,
        [LABEL_DTYPE] = row->dtype,
        [LABEL_CACHE] = cache_mode_names[row->cache],
        [LABEL_DEVICE] = row->device,
        [LABEL_LAUNCH] = row->launch,
        [LABEL_IMPL] = row->impl,
        [LABEL_CPU] = row->cpu,
        [LABEL_BLAS] = row->blas,
        [LABEL_BLAS_CORE] = row->blas_core,
        [LABEL_BASELINE] = row->baseline,
        [LABEL_VERSION] = row->version,
        [LABEL_KERNEL] = row->kernel,
        [LABEL_ERROR] = row->error.message,
    };
    for (enum label label = 0; label < LABEL_COUNT; label++)
        text = words[label] ? stpcpy(text, words[label]) + 1 : write_flags(text, row, label);
    return text;
}

static int order_bytes(const void *left, const void *right)
{
    const struct labels *const a = left, *const b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->text, b->text, a->size);
}

const struct labels *labels_share(void **pool, const struct saved_row *row, struct error *error)
{
    union {
        struct labels labels;
        char room[sizeof(struct labels) + sizeof *row];
    } wanted;
    char *const start = wanted.room + offsetof(struct labels, text);
    wanted.labels.size = (size_t)(write_labels(start, row) - start);
    struct labels *const *const known = tfind(&wanted.labels, pool, order_bytes);
    if (known)
        return *known;

    struct labels *const labels = error_calloc(sizeof *labels + wanted.labels.size, error);
    if (!labels)
        return NULL;
    labels->size = wanted.labels.size;
    const char *text = memcpy(labels->text, start, labels->size);
    for (enum label label = 0; label < LABEL_COUNT; label++, text += strlen(text) + 1)
        labels->of[label] = text;
    if (tsearch(labels, pool, order_bytes))
        return labels;
    free(labels);
    error_format(error, "out of memory: compare fewer rows at once");
    return NULL;
}

void labels_free(void *pool)
{
    tdestroy(pool, free);
}

int labels_order(const struct labels *a, const struct labels *b, enum label first, enum label end)
{
    int order = 0;
    for (enum label label = first; a != b && order == 0 && label < end; label++)
        order = strcasecmp(a->of[label], b->of[label]);
    return order;
}

bool labels_name_library(const char *implementation)
{
    for (enum device device = 0; device < DEVICE_COUNT; device++) {
        for (size_t i = 0; catalog_at(device, i); i++) {
            const struct implementation *const row =
                workload_row_named(catalog_at(device, i), implementation);
            if (row)
                return row->provider->is_blas;
        }
    }
    return false;
}
