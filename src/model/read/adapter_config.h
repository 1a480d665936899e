/* What PEFT's or MLX's adapter_config.json says. Errors are for input_file_add_path(). */
#ifndef MODEL_READ_ADAPTER_CONFIG_H
#define MODEL_READ_ADAPTER_CONFIG_H

#include "model/adapter.h"
#include "model/read/name_set.h"

/* --targets is a regular expression if it has one of these marks, and else a list of names. */
#define TARGETS_REGEX_MARKS "\\^$*+?()[]{}|"
#define TARGETS_GAPS ", \t"

/* mlx-lm's default. */
#define MLX_SCALE 20.0

enum config_writer { CONFIG_NONE, CONFIG_PEFT, CONFIG_MLX, CONFIG_FROM_OPTION };

/* Zeroed means no config. Call adapter_config_free() even after a failure. */
struct adapter_config {
    enum config_writer writer;
    json_t *json;           /* owns the strings below */
    const char *base_model; /* or NULL */
    enum model_class class; /* that it was trained on */
    bool has_own_class;     /* a custom class, whose module names are unknown */

    size_t rank;
    double alpha;
    double scale; /* MLX's, in place of an alpha; NaN if it states none */

    struct name_set ranks, alphas; /* from rank_pattern and alpha_pattern */

    struct name_set targets, excluded;
    struct name_set parameters;  /* target_parameters: stacked experts, or a module's weight */
    struct name_set saved;       /* modules_to_save: trained in full, and not adapted */
    struct name_set blocks;      /* layers_to_transform, as text; empty for all */
    struct name_set block_lists; /* layers_pattern: finds the block's number in a module's name */
    size_t last_blocks;          /* MLX adapts only this many final blocks; 0 for all */

    bool rslora, dora, all_linear;
    bool targets_stacks; /* --targets names stacked experts, as it has no list of parameters */
    bool trains_head;    /* the task trains the head in full, but does not exclude it */
    bool ties_head;      /* a tied head is adapted where the embedding is */
    bool is_refused;     /* by PEFT, so that parsing failed */

    struct error fault; /* for adapter_config_check() */
};

/* Takes a reference to the JSON. */
bool adapter_config_parse(json_t *json, struct adapter_config *config, struct error *error);
bool adapter_config_read(const char *path, struct adapter_config *config, struct error *error);

/* From names with commas between, all-linear, or a pattern. The text must outlive the config. */
bool adapter_config_set_targets(struct adapter_config *config, const char *text,
                                struct error *error);

enum target_match { ADAPTED, NOT_NAMED, EXCLUDED, SAVED_WHOLE, IN_OTHER_BLOCK };

/* What PEFT does with a module of this name. Here all-linear names every module. */
enum target_match adapter_config_match(struct adapter_config *config, const char *module);

/* Whether target_parameters has this module's parameter, or with NULL, a parameter of this name. */
bool adapter_config_has_parameter(struct adapter_config *config, const char *module,
                                  const char *parameter);

size_t adapter_config_rank(struct adapter_config *config, const char *module);

/* NaN if the config states none. */
double adapter_config_scale(struct adapter_config *config, const char *module, size_t rank);

/* Fails if a pattern gave up since the last check. The answers of those three are then wrong. */
bool adapter_config_check(struct adapter_config *config, struct error *error);

/* From PEFT's config, notes why the adapter's modules cannot be merged, or need other weights. */
void adapter_config_note(const struct adapter_config *config, const struct model *model,
                         struct adapter *adapter);

void adapter_config_free(struct adapter_config *config);

#endif
