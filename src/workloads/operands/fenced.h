/* A buffer for code that is not trusted: it ends at a page that cannot be touched. */
#ifndef WORKLOADS_OPERANDS_FENCED_H
#define WORKLOADS_OPERANDS_FENCED_H

#include "base/arena.h"

struct fenced {
    struct arena arena;
    size_t bytes;
    void *start; /* on a cache line, so up to 63 spare bytes lie between its end and that page */
};

/* Adds what fenced_map() will take to the case's count. */
void fenced_lay_out(struct fenced *fenced, struct arena *arena, size_t bytes);

/* Another process can map a shared one, through arena.file. A buffer of no bytes stays NULL. */
bool fenced_map(struct fenced *fenced, bool is_shared, struct error *error);

/* Canaries fill the spare bytes after it, and the cache line before it. fenced_map() sets them. */
void fenced_set_canaries(const struct fenced *fenced);
bool fenced_end_is_intact(const struct fenced *fenced);
bool fenced_start_is_intact(const struct fenced *fenced);

/* True also for an address on the pages around it. `offset` is in bytes from its start. */
bool fenced_locate(const struct fenced *fenced, const void *address, ptrdiff_t *offset);

#endif
