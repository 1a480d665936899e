/* The change that one module of an adapter makes to its weights, a few rows at a time. */
#ifndef MODEL_READ_MODULE_UPDATE_H
#define MODEL_READ_MODULE_UPDATE_H

#include "model/adapter.h"
#include "model/row_order.h"

/* Zeroed means none. */
struct module_update {
    size_t in, out, rank;
    float *a, *b;           /* rank x in, and out x rank; B includes the scale */
    float *magnitudes;      /* DoRA's, for each output; or NULL */
    struct row_order order; /* of B's rows and the magnitudes; the caller may set it at any time */
    struct loraprof_weights packed_a;
};

/* Both leave it zeroed on failure. After the first, fill `a` and `b`, and then pack it. */
bool module_update_allocate(struct module_update *update, size_t in, size_t out, size_t rank,
                            struct error *error);
void module_update_pack(const struct module_update *update);

/* For one of an adapter's `pairs`. Its values may be NaN or infinite. The error names the file. */
bool module_update_read(const char *path, const struct adapter_module *pair,
                        struct module_update *update, struct error *error);
void module_update_free(struct module_update *update);

bool module_update_is_finite(const struct module_update *update);

/* Each thread needs its own scratch of this size, and a context for one thread over it. */
size_t module_update_scratch_bytes(void);
struct loraprof_context module_update_context(void *scratch);

/*
 * Gives `count` rows of the change from `first` on: s B A, or for DoRA the rescaled W + s B A less
 * W. `w` holds the same rows of W. If it is NULL, the magnitudes are left out.
 */
void module_update_rows(const struct module_update *update, size_t first, size_t count,
                        const float *w, float *change, const struct loraprof_context *context);

#endif
