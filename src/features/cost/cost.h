/*
 * What an adapter costs across a model. The path from option to output:
 *
 *   cli/model.c    runs the command
 *   cost.c         crosses the lists into groups, each of which is one table
 *   layout.c       lists the model's layers, and groups them by shape so that each is timed once
 *   cases.c        gives the engine a case for each shape, and keeps what it measured
 *   extra_time.c   repeats those cases for longer, if an overhead is too near its budget
 *   summary.c      adds the layers up, and checks the budgets
 *   table.c, runtimes.c, remarks.c and columns.c make the tables, the sentences and the export
 */
#ifndef FEATURES_COST_COST_H
#define FEATURES_COST_COST_H

#include "engine/plan.h"
#include "features/fusion/decision.h"
#include "model/adapter.h"
#include "report/remarks.h"

/* The first places in a cost's list of providers. */
enum { COST_OPENBLAS, COST_OURS };

/* A runtime's cost is far from proportional to the rank, so it is measured at several. */
enum { PROBED_RANKS = 5 };

static inline size_t cost_probed_rank(size_t index)
{
    return (size_t)1 << 2 * index;
}

/* A line of the table: the layers of one name that have the same adapter, or none. */
struct cost_line {
    const char *module;
    enum layer_role role;
    size_t in, out, count;
    double per_token;
    const struct adapter_module *adapted; /* or NULL */
    size_t shape;
    struct layer_type type;
    double bytes; /* of all `count` */
};

/* Lines that cost the same, and are timed once. `line` is the first, and is adapted if any is. */
struct cost_shape {
    const struct cost_line *line;
    size_t timed_outputs; /* fewer than the line's, where only a slice is timed */
};

/* The lines and shapes for one value of --dtype. A mix splits some layers between two lines. */
struct cost_layout {
    size_t choice;                                 /* see model/layer_types.h */
    size_t line_count, shape_count, adapted_count; /* the adapted shapes come first */
    size_t loss_shape; /* the one whose merge also measures the whole adapter's loss */
    struct cost_line *lines;
    struct cost_shape *shapes;
    struct shape_cost *costs; /* by its groups, then shape */
};

/* One combination of the plan's lists. */
struct cost_group {
    enum dtype dtype; /* of most of the adapted weights */
    enum adapter_dtype adapter_dtype;
    size_t threads, batch;
    size_t rank; /* in place of the adapter's own, or 0 */
};

/* Of one call of a shape, at its whole size. NaN until it is measured. */
struct shape_cost {
    struct {
        double base_ns;
        struct estimate base_range; /* its interval from the rounds, as factors of it */
        struct adapter_cost adapter;
        struct estimate paired_ns; /* what the adapter adds, by the paired rounds alone */
        double bytes_share;        /* the adapter's bytes over W's; 0 unless memory-bound */
        double beside_share;       /* the overhead that timing the adapter alone leaves out */
        struct probe {
            double overhead, most;
            bool is_alone;        /* it is from the adapter timed alone */
        } probed[PROBED_RANKS];   /* adapters of those ranks */
        struct estimate merge_ns; /* on our kernels, where it has no merge of its own */
        char kernel[KERNEL_NAME_SIZE];
    } by_provider[MAX_PROVIDERS];
    double pack_ns;
    struct provenance provenance;
};

/* Whose ranks are timed. */
enum cost_ranks {
    RANKS_OF_ADAPTER,
    RANKS_OF_PLAN,
    RANKS_COMPARED, /* the plan's; only their overheads on the leading provider, and in less time */
};

struct model_cost {
    const struct plan *plan;
    const struct model *model; /* may have no layers */
    const struct adapter *adapter;
    enum cost_ranks ranks;
    size_t provider_count;
    const struct provider *providers[MAX_PROVIDERS]; /* those two, then any that --impl names */
    size_t leading; /* the one that the answer is for: the first runtime, or else ours */

    struct cost_layout layouts[DTYPE_CHOICE_COUNT];
    size_t groups_per_layout;
    size_t group_count, most_lines; /* 0 until it is open */
    struct merge_loss *losses;      /* by group, of the whole adapter */
    size_t finished_groups;
    int64_t time_factor; /* times --time, for the cases that measure an overhead */
    struct error error;  /* of the first case that failed, or empty */
};

/* Borrows the plan, the model and the adapter, and needs freeing even on failure. */
bool model_cost_open(struct model_cost *cost, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, enum cost_ranks ranks, struct error *error);
void model_cost_free(struct model_cost *cost);

/* For a model --impl selects providers, so this refuses an instruction set, which is for --isa. */
bool model_cost_check_providers(const struct variant_selection *selection, struct error *error);

/* For one worker. Groups are finished in order. */
struct case_source model_cost_cases(struct model_cost *cost);
size_t model_cost_case_count(const struct model_cost *cost);

struct cost_group model_cost_group(const struct model_cost *cost, size_t group);
size_t model_cost_rank(const struct model_cost *cost, size_t group, const struct cost_line *line);

/* How often a step runs the line. Experts share the batch, so theirs is an expectation. */
double model_cost_calls(const struct cost_line *line, size_t batch, size_t *rows);

/* The outputs of a slice of the line's layer that holds about so many weights. */
size_t cost_line_slice(const struct cost_line *line, size_t weights);

/* The case that times a line's layer, without its variants. */
struct case_spec model_cost_case(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line);

/* For model_cost_open(). What it allocates needs freeing even on failure. */
bool cost_layout_fill(const struct model_cost *cost, size_t choice, struct cost_layout *layout,
                      struct error *error);

static inline const struct cost_layout *model_cost_layout(const struct model_cost *cost,
                                                          size_t group)
{
    return &cost->layouts[group / cost->groups_per_layout];
}

#define EACH_COST_LINE(line, cost, group)                                                          \
    for (const struct cost_line *(line) = model_cost_layout(cost, group)->lines,                   \
                                *lines_end = (line) + model_cost_layout(cost, group)->line_count;  \
         (line) < lines_end; (line)++)

/* A row of the group's table. NULL for the last one, which is the total. */
static inline const struct cost_line *model_cost_line(const struct model_cost *cost, size_t group,
                                                      size_t row)
{
    const struct cost_layout *const layout = model_cost_layout(cost, group);
    return row < layout->line_count ? &layout->lines[row] : NULL;
}

static inline const struct provider *model_cost_leader(const struct model_cost *cost)
{
    return cost->providers[cost->leading];
}

static inline enum cache_mode model_cost_cache(const struct model_cost *cost)
{
    return (enum cache_mode)cost->plan->axes[AXIS_CACHE].values[0];
}

static inline struct shape_cost *model_cost_of(const struct model_cost *cost, size_t group,
                                               const struct cost_line *line)
{
    const struct cost_layout *const layout = model_cost_layout(cost, group);
    return &layout->costs[group % cost->groups_per_layout * layout->shape_count + line->shape];
}

#endif
