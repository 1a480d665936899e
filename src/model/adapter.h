/* An adapter's modules, as plain data. */
#ifndef MODEL_ADAPTER_H
#define MODEL_ADAPTER_H

#include <stdint.h>

#include "base/error.h"
#include "base/path.h"
#include "model/model.h"

enum { ADAPTER_MAX_GROUPS = 4096, ADAPTER_MAX_MODULES = 131072 };
enum { ADAPTER_NOTE_SIZE = 400, ADAPTER_WARNING_SIZE = 1024 };

#define ADAPTER_NO_LAYER SIZE_MAX

/* Ends the refusal of an adapter that is not a LoRA. */
#define TRY_TARGETS "; to time a LoRA on the same layers, give --model and --targets instead"

enum stored_type {
    STORED_F32,
    STORED_F16,
    STORED_BF16,
    STORED_F64,
    STORED_I32,
    STORED_I64,
    STORED_OTHER
};

/* Where a tensor's values are in its file. */
struct tensor_location {
    size_t offset;
    enum stored_type type;
    size_t gap; /* the values of other experts that lie between two of its own */
};

/* A group of `count` adapted modules that differ only in their block and expert numbers. */
struct adapter_module {
    char module[MODULE_NAME_SIZE];
    enum layer_role role;
    size_t in, out, count;
    double per_token; /* how many of `count` run for a token, on average; at 0 it is not timed */
    size_t rank;
    double scale;
    bool is_scale_assumed;
    bool is_dora;
    size_t layer;       /* an index into the model's layers, or ADAPTER_NO_LAYER */
    size_t first_block; /* the lowest that has one */
    size_t bytes;       /* of all `count`: as stored, or in f32 where there are no tensors */

    /* The first module's tensors, if the adapter has any. */
    struct tensor_location a, b;
    struct tensor_location magnitudes; /* zeroed unless DoRA has one for each output */
    bool is_transposed;

    /* Of an entry in `pairs`. */
    enum naming naming;
    size_t expert; /* within a stack, whose experts all have one name */
    bool is_stacked;
};

static inline bool adapter_module_has_magnitudes(const struct adapter_module *module)
{
    return module->magnitudes.offset > 0;
}

/* Zeroed means no adapter. */
struct adapter {
    char name[96];
    const char *format; /* as "PEFT" or "GGUF"; "untrained" if it came from --targets */
    bool is_untrained;  /* made from --targets, with no files */
    bool has_tensors;
    struct path file;         /* the file of the tensors */
    struct path base_weights; /* those of the model that it was fitted to, or empty */
    double embedding_scale;   /* of an embedding's A and B; NaN unless a PEFT config gives it */
    const char *type_name;    /* of its tensors, as "f16" or "mixed types"; NULL without any */
    size_t other_bytes;       /* of the remaining tensors: a saved head, an embedding's A and B */
    const char *cannot_merge; /* the reason, a string literal; NULL if it can be merged */
    bool is_conditional;      /* it applies to some tokens only, as aLoRA does */
    bool changes_base;        /* its initialisation does, as PiSSA's does */
    bool adapts_embedding;
    bool has_dropout;         /* when it is trained */
    bool trains_full_modules; /* PEFT's modules_to_save */
    char gguf_architecture[32];

    /* It would not load whole, or on this model. It is set too where that makes reading fail. */
    bool has_load_fault;

    size_t module_count;
    struct adapter_module *modules; /* on the heap, in the order of the model's layers */

    /* On the heap: each A and B of the file, ungrouped and under its full name. */
    size_t pair_count;
    struct adapter_module *pairs;

    /* Clauses for the user with "; " between, or empty. */
    char assumed[ADAPTER_NOTE_SIZE];
    char not_timed[ADAPTER_NOTE_SIZE];

    /*
     * Ways in which the adapter does less than its owner expects. Sentences with no final full
     * stop.
     */
    char warning[ADAPTER_WARNING_SIZE];
};

/* A group of `count` modules on one of the model's layers, with no rank, scale or bytes yet. */
struct adapter_module adapter_module_on(const struct model *model, const struct model_layer *layer,
                                        size_t count);

/* Adds the modules to the group that they match, or starts a new group. */
bool adapter_add(struct adapter *adapter, const struct adapter_module *module, struct error *error);

/*
 * Adds to `pairs`. A `count` above 1 means stacked experts: each gets its own entry, whose A and B
 * start these many bytes after the last one's.
 */
bool adapter_add_pairs(struct adapter *adapter, struct adapter_module pair, size_t a_step,
                       size_t b_step, struct error *error);

/* Adds a clause to `assumed` or `not_timed`, unless it is there. */
__attribute__((format(printf, 2, 3))) void adapter_note(char note[ADAPTER_NOTE_SIZE],
                                                        const char *format, ...);

__attribute__((format(printf, 2, 3))) void adapter_warn(struct adapter *adapter, const char *format,
                                                        ...);

double adapter_scale(double alpha, size_t rank, bool rslora);

/* Of the whole group, including DoRA's magnitudes. */
size_t adapter_module_parameters(const struct adapter_module *module);

/* The same at another rank; or at its own, if that is 0. */
size_t adapter_module_parameters_at(const struct adapter_module *module, size_t rank);

struct adapter_totals {
    size_t modules, parameters, bytes;
    bool has_dora;
};

struct adapter_totals adapter_totals(const struct adapter *adapter);

/* The type that `bytes` assumes: that of the tensors, or f32 if there are none. */
const char *adapter_type_name(const struct adapter *adapter);

/* The type to time it in: f16 or bf16 if all its tensors have that, and otherwise f32. */
enum adapter_dtype adapter_own_dtype(const struct adapter *adapter);

/* The multiplications that the adapter adds to a token's, as a fraction of the model's. */
double adapter_arithmetic_share(const struct adapter *adapter, const struct model *model);

/* The module's name, with the expert's number if it is in a stack. */
void adapter_pair_name(const struct adapter_module *pair, char *name, size_t size);

/*
 * Gives every module another rank, or a scale from another alpha; 0 leaves either as it is.
 * An adapter whose ranks change no longer has tensors. `pairs` keep the file's ranks.
 */
void adapter_override(struct adapter *adapter, size_t rank, double alpha, bool rslora);

/* Free the copy even after a failure. */
bool adapter_copy(const struct adapter *adapter, struct adapter *copy, struct error *error);

/* Leaves it zeroed. */
void adapter_free(struct adapter *adapter);

#endif
