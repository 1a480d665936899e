/* What PEFT's or MLX's adapter_config.json says. Errors are for input_file_add_path(). */
#ifndef MODEL_READ_ADAPTER_CONFIG_H
#define MODEL_READ_ADAPTER_CONFIG_H

#include "model/model.h"
#include "model/read/name_set.h"

/* mlx-lm's default. */
#define MLX_SCALE 20.0

enum config_writer { CONFIG_NONE, CONFIG_PEFT, CONFIG_MLX, CONFIG_TYPED };

/* Zeroed, it is no config. Call adapter_config_free() even after a failure. */
struct adapter_config {
    enum config_writer writer;
    json_t *json;           /* which holds the strings */
    const char *base_model; /* or NULL */
    enum model_class class; /* that it was trained on */
    bool has_own_class;     /* which is not transformers', and may name its modules anyhow */

    size_t rank;
    double alpha;
    double scale; /* MLX's, in place of an alpha; NaN if it states none */
    bool rslora, dora;

    struct name_set ranks, alphas; /* of modules that have their own */

    bool all_linear;
    struct name_set targets, excluded;
    struct name_set saved;       /* trained whole, and so not adapted */
    struct name_set blocks;      /* their numbers as names; empty for all */
    struct name_set block_lists; /* which tell a block's number from a module's name */
    bool trains_head;            /* whole, for its task, yet without keeping the targets off it */
    bool ties_head;              /* a tied head is adapted where the embedding is */
    size_t last_blocks;          /* 0 for all */
};

/* Takes a reference to the JSON. */
bool adapter_config_parse(json_t *json, struct adapter_config *config, struct error *error);
bool adapter_config_read(const char *path, struct adapter_config *config, struct error *error);

/* From names with commas between, all-linear, or a pattern. The text must outlive the config. */
bool adapter_config_set_targets(struct adapter_config *config, const char *text,
                                struct error *error);

enum choice { ADAPTED, NOT_NAMED, EXCLUDED, SAVED_WHOLE, IN_OTHER_BLOCK };

/* What PEFT does with a module of this name. Here all-linear names every module. */
bool adapter_config_choose(struct adapter_config *config, const char *module, enum choice *choice,
                           struct error *error);

bool adapter_config_rank(struct adapter_config *config, const char *module, size_t *rank,
                         struct error *error);

/* NaN if the config states none. */
bool adapter_config_scale(struct adapter_config *config, const char *module, size_t rank,
                          double *scale, struct error *error);

void adapter_config_free(struct adapter_config *config);

#endif
