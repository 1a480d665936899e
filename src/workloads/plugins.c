#include "workloads/plugins.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/team.h"
#include "workloads/plugin_file.h"
#include "workloads/reference.h"

enum { LINE_FLOATS = CACHE_LINE / sizeof(float), CANARY = 0xa5 };

/* In floats, within a copy. */
struct offsets {
    size_t b, w, end;
};

static struct offsets offsets_of(const struct plugins *plugins)
{
    const struct problem *const problem = plugins->setup->problem;
    const size_t b = size_round_up(problem->rank * problem->in, LINE_FLOATS);
    const size_t w = b + size_round_up(problem->out * problem->rank, LINE_FLOATS);
    return (struct offsets){b, w, w + (plugins->has_w ? problem->out * problem->in : 0)};
}

void plugins_lay_out(struct plugins *plugins, const struct setup *setup, struct arena *arena,
                     bool has_w)
{
    plugins->setup = setup;
    plugins->has_w = has_w;
    const size_t bytes = offsets_of(plugins).end * sizeof(float);
    ring_lay_out(&plugins->weights, arena, bytes, ring_copies(setup, bytes));
}

void plugins_fill(struct plugins *plugins, struct loraprof_matrix a, struct loraprof_matrix b,
                  struct loraprof_matrix w)
{
    const struct problem *const problem = plugins->setup->problem;
    const struct offsets offsets = offsets_of(plugins);
    float *const first = ring_first(&plugins->weights);
    matrix_copy(a, problem->rank, problem->in, first);
    matrix_copy(b, problem->out, problem->rank, first + offsets.b);
    if (plugins->has_w)
        matrix_copy(w, problem->out, problem->in, first + offsets.w);
    ring_replicate(&plugins->weights);
}

static struct loraprof_case case_of(const struct plugins *plugins, const struct plugin *plugin,
                                    size_t copy)
{
    const struct problem *const problem = plugins->setup->problem;
    const struct offsets offsets = offsets_of(plugins);
    const float *const a = (const void *)(plugins->weights.first + copy * plugins->weights.stride);
    return (struct loraprof_case){
        problem->in,
        problem->out,
        problem->rank,
        problem->batch,
        problem_scale(problem),
        a,
        a + offsets.b,
        plugins->has_w ? a + offsets.w : NULL,
        plugin->arena.base ? plugin->arena.base + copy * plugin->state_stride : NULL,
        .thread_count = plugin->splits_work ? problem->threads : 1};
}

static bool prepare(const struct plugins *plugins, const struct loraprof_plugin *source,
                    struct plugin *plugin, struct error *error)
{
    const struct clock *const clock = plugins->setup->platform->clock;
    const size_t copies = plugins->weights.count;
    struct loraprof_case problem = case_of(plugins, plugin, 0);
    plugin->state_stride =
        source->state_bytes ? size_round_up(source->state_bytes(&problem), CACHE_LINE) : 0;
    arena_take(&plugin->arena, copies, plugin->state_stride);
    if (plugin->state_stride > 0 && !arena_map(&plugin->arena, error))
        return false;
    plugin->pack_ns = NAN;
    for (size_t copy = 0; source->prepare && copy < copies; copy++) {
        const int64_t start = clock_now(clock);
        problem = case_of(plugins, plugin, copy);
        if (!source->prepare(&problem))
            return FAIL(error, "its prepare() turned this case down");
        plugin->pack_ns = fmin(plugin->pack_ns, (double)(clock_now(clock) - start));
    }
    return true;
}

static bool load(struct plugins *plugins, const struct variant *variant, struct error *error)
{
    struct plugin *const plugin = &plugins->loaded[variant - plugins->setup->variants];
    const struct loraprof_plugin *const source = plugin_file_load(&variant->plugin, error);
    if (!source)
        return false;
    plugin->kernel = plugins->has_w ? source->layer : source->forward;
    plugin->splits_work = source->splits_work;
    const bool idles = plugins->setup->team && !source->splits_work;
    text_format(plugin->name, sizeof plugin->name, "%.48s%s",
                source->name ? source->name : "plugin", idles ? ", one thread" : "");
    text_disarm(plugin->name);
    if (!plugin->kernel)
        return FAIL(error, "it has no %s kernel: add one, or choose --workload %s",
                    plugins->has_w ? "layer" : "forward", plugins->has_w ? "forward" : "layer");
    return prepare(plugins, source, plugin, error);
}

/* A copy that ends, but for some canaries, at a page that cannot be touched. It is never freed. */
static void *fenced_copy(const void *from, size_t bytes, int access)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lines = size_round_up(bytes, CACHE_LINE);
    const size_t room = size_round_up(lines, page);
    char *const mapping =
        mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + page, room, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    char *const copy = mapping + page + room - lines;
    memcpy(copy, from, bytes);
    memset(copy + bytes, CANARY, lines - bytes);
    mprotect(mapping + page, room, access);
    return copy;
}

bool plugins_try(struct plugins *plugins, const struct variant *variant, const float *x, float *y,
                 struct error *error)
{
    const struct problem *const problem = plugins->setup->problem;
    const size_t y_bytes = problem->batch * problem->out * sizeof *y;
    if (!load(plugins, variant, error))
        return false;
    const float *const fenced_x =
        fenced_copy(x, problem->batch * problem->in * sizeof *x, PROT_READ);
    float *const fenced_y = fenced_copy(y, y_bytes, PROT_READ | PROT_WRITE);
    if (!fenced_x || !fenced_y)
        return FAIL(error, "no memory is left to verify it: choose a smaller batch");
    plugins_call(plugins, variant, fenced_x, fenced_y);
    memcpy(y, fenced_y, y_bytes);
    for (size_t i = y_bytes; i % CACHE_LINE != 0; i++)
        if (((const unsigned char *)fenced_y)[i] != CANARY)
            return FAIL(error, "it wrote past the end of y");
    return true;
}

struct call {
    loraprof_kernel *kernel;
    struct loraprof_case problem;
    const float *x;
    float *y;
};

static void run_share(const void *argument, size_t index)
{
    const struct call *const call = argument;
    struct loraprof_case problem = call->problem;
    problem.thread_index = index;
    call->kernel(&problem, call->x, call->y);
}

void plugins_call(struct plugins *plugins, const struct variant *variant, const float *x, float *y)
{
    const struct plugin *const plugin = &plugins->loaded[variant - plugins->setup->variants];
    const struct loraprof_case problem = case_of(plugins, plugin, plugins->weights.turn);
    ring_next(&plugins->weights);
    if (problem.thread_count == 1)
        plugin->kernel(&problem, x, y);
    else
        team_run(plugins->setup->team, run_share, &(struct call){plugin->kernel, problem, x, y});
}

void plugins_describe(const struct plugins *plugins, const struct variant *variant,
                      struct variant_facts *facts)
{
    const struct plugin *const plugin = &plugins->loaded[variant - plugins->setup->variants];
    text_copy(facts->kernel, sizeof facts->kernel, plugin->name);
    facts->weight_bytes = (double)plugins->weights.bytes;
    facts->pack_ns = plugin->pack_ns;
}
