/* Models and adapters from a user's words, and files of tensors made to order. */
#ifndef SUPPORT_SOURCES_H
#define SUPPORT_SOURCES_H

#include "model/read/model_source.h"

#define MODEL_DATA SOURCE_DIR "/tests/data/models"

/* A Llama of 3 blocks, 64 wide, with k and v 32 wide and an intermediate size of 160. */
#define TINY_LLAMA MODEL_DATA "/written/dora/config.json"

#define WORDS(...) ((struct model_words){__VA_ARGS__})

struct source {
    struct model model;
    struct adapter adapter;
    char groups[4096]; /* as "3 q_proj 64x64 r4 s2, 1 v_proj 64x32 r2 s1? dora, " */
};

/* It lasts until the next call. */
const struct source *source_load(struct model_words words);
void source_assert_groups(struct model_words words, const char *groups);

/* The error must hold both `file` and `cause`. */
void source_assert_refused(struct model_words words, const char *file, const char *cause);

/* Writes folder/name, and gives its path. */
struct path source_write(const char *folder, const char *name, const void *bytes, size_t count);

/* The header's length, the header with ' for ", and the data: zeros if it is NULL. */
struct path source_write_header(const char *folder, const char *name, const char *header,
                                const void *data, size_t data_bytes);

/* Lays out tensors that are listed as "NAME 2,64 NAME I32:64,2". They are F32 unless they say. */
struct path source_write_tensors(const char *folder, const char *name, const char *list);

#endif
