#include "engine/variant_selection.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "kernels/cpu.h"
#include "workloads/catalog.h"
#include "workloads/providers/providers.h"

enum { MOST_NAMES = 64 };

/* The rows that the user can name. */
static bool has_name(const struct implementation *row)
{
    return row->kind != IMPL_PROBE && row->kind != IMPL_PLUGIN;
}

static const struct implementation *find(const struct workload *workload, const char *name)
{
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++) {
        const struct implementation *const row = rows.at[i];
        if (has_name(row) &&
            (strcasecmp(name, row->name) == 0 || (row->alias && strcasecmp(name, row->alias) == 0)))
            return row;
    }
    return NULL;
}

static const struct implementation *our_row(const struct workload *workload)
{
    return workload_row(workload, &our_provider, RUNS_WHOLE);
}

static const struct implementation *plugin_row(const struct workload *workload)
{
    return workload_row(workload, &plugin_provider, RUNS_WHOLE);
}

/* Keeps the probes last. */
static struct variant *insert(struct case_spec *spec, struct variant variant)
{
    size_t place = spec->variant_count++;
    for (; variant.implementation->kind != IMPL_PROBE && place > 0 &&
           spec->variants[place - 1].implementation->kind == IMPL_PROBE;
         place--)
        spec->variants[place] = spec->variants[place - 1];
    spec->variants[place] = variant;
    return &spec->variants[place];
}

struct variant *case_add_implementation(struct case_spec *spec, const struct implementation *row,
                                        enum loraprof_isa isa)
{
    if (!row || spec->variant_count == MAX_VARIANTS)
        return NULL;
    size_t earlier = 0;
    for (size_t i = 0; i < spec->variant_count; i++)
        earlier += spec->variants[i].implementation == row;

    struct variant variant = {
        row, implementation_base(spec->workload, row), implementation_unfused(spec->workload, row),
        .settings = loraprof_default_settings(row->kind == IMPL_ONE_ISA ? row->isa : isa)};
    text_copy(variant.name, sizeof variant.name, row->name);
    if (earlier > 0)
        text_append(variant.name, sizeof variant.name, "#%zu", earlier + 1);
    return insert(spec, variant);
}

struct variant *case_add_named(struct case_spec *spec, const char *name, enum loraprof_isa isa)
{
    const struct implementation *const row = find(spec->workload, name);
    return case_add_implementation(spec, row ? row : workload_row_named(spec->workload, name), isa);
}

/* A plugin may be named after the library that it calls, unless that has a row in the case. */
static bool is_taken(const struct case_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->variant_count; i++)
        if (strcmp(spec->variants[i].name, name) == 0)
            return true;
    const struct implementation *const row = find(spec->workload, name);
    return row && !row->provider->is_external;
}

struct variant *case_add_plugin(struct case_spec *spec, struct plugin_source source)
{
    if (!plugin_row(spec->workload) || spec->variant_count == MAX_VARIANTS)
        return NULL;
    struct variant variant = {plugin_row(spec->workload),
                              .settings = loraprof_default_settings(loraprof_isa_best()),
                              .plugin = source, .is_subject = !source.is_previous};
    const char *const slash = strrchr(source.path, '/'), *const file =
                                                             slash ? slash + 1 : source.path;
    const int length = (int)size_min(strcspn(file, "."), VARIANT_NAME_SIZE / 2);
    text_format(variant.name, sizeof variant.name, "%.*s%s", length, file,
                source.is_previous ? "~" : "");
    for (size_t copy = 2; is_taken(spec, variant.name) || !variant.name[0]; copy++)
        text_format(variant.name, sizeof variant.name, "%.*s-%zu", length, file, copy);
    text_sanitize(variant.name);

    return insert(spec, variant);
}

static bool is_named(const struct variant_selection *selection, const struct workload *workload,
                     const struct implementation *implementation)
{
    for (size_t i = 0; i < selection->count; i++)
        if (find(workload, selection->names[i]) == implementation)
            return true;
    return false;
}

/* The rows that were named; or else our own kernel; or else the first. */
static void mark_subjects(const struct variant_selection *selection, struct case_spec *spec)
{
    const struct implementation *const ours = our_row(spec->workload);
    struct variant *fallback = &spec->variants[0];
    bool has_subject = false;
    for (size_t i = spec->variant_count; i-- > 0;) {
        struct variant *const variant = &spec->variants[i];
        variant->is_subject |= is_named(selection, spec->workload, variant->implementation);
        has_subject |= variant->is_subject;
        fallback = variant->implementation == ours ? variant : fallback;
    }
    fallback->is_subject |= !has_subject;
}

static size_t list_chosen(const struct variant_selection *selection,
                          const struct workload *workload, const struct implementation **chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < selection->count; i++) {
        chosen[count] = find(workload, selection->names[i]);
        count += chosen[count] != NULL;
    }
    /* A plugin is always paired with our kernel. */
    const struct implementation *const ours = our_row(workload);
    if (count > 0 && count < MAX_NAMED_VARIANTS && selection->plugin_count > 0 &&
        plugin_row(workload) && !is_named(selection, workload, ours))
        chosen[count++] = ours;
    if (count > 0)
        return count;
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count && count < MAX_NAMED_VARIANTS; i++)
        if (rows.at[i]->kind == IMPL_DEFAULT)
            chosen[count++] = rows.at[i];
    return count;
}

/* An implementation that is only named against itself is its own baseline. */
static const struct implementation *choose_baseline(const struct variant_selection *selection,
                                                    const struct workload *workload,
                                                    const struct implementation *const *chosen,
                                                    size_t count)
{
    const struct implementation *const named = find(workload, selection->baseline);
    if (named)
        return named;
    size_t same = 0;
    while (same < count && chosen[same] == chosen[0])
        same++;
    return same == count && count > 1 ? chosen[0] : workload_rows(workload).at[0];
}

void selection_apply(const struct variant_selection *selection, struct case_spec *spec)
{
    const struct workload *const workload = spec->workload;
    const struct implementation *chosen[MAX_NAMED_VARIANTS];
    const size_t count = list_chosen(selection, workload, chosen);
    const struct implementation *baseline = choose_baseline(selection, workload, chosen, count);

    spec->variant_count = 0;
    case_add_implementation(spec, baseline, selection->isa);
    for (size_t i = 0; i < count; i++) {
        if (chosen[i] == baseline)
            baseline = NULL;
        else
            case_add_implementation(spec, chosen[i], selection->isa);
    }
    for (size_t i = 0; i < selection->plugin_count; i++)
        case_add_plugin(spec, (struct plugin_source){.path = selection->plugins[i]});
    mark_subjects(selection, spec);
    if (selection->with_probes && workload_row(workload, &our_provider, RUNS_MERGED)) {
        case_add_implementation(spec, workload_row(workload, &our_provider, RUNS_ADAPTER),
                                selection->isa);
        case_add_implementation(spec, workload_row(workload, &our_provider, RUNS_MERGE),
                                selection->isa);
    }
}

bool selection_names(const struct variant_selection *selection, const struct provider *provider)
{
    for (size_t i = 0; i <= selection->count; i++) {
        const struct implementation *const row =
            find(&layer_workload, i < selection->count ? selection->names[i] : selection->baseline);
        if (row && row->provider == provider)
            return true;
    }
    return false;
}

bool selection_needs_python(const struct variant_selection *selection)
{
    for (size_t i = 0; i < selection->plugin_count; i++)
        if (plugin_is_python(selection->plugins[i]))
            return true;
    return selection_names(selection, &torch_provider);
}

static size_t add_name(const char **names, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(names[i], name) == 0)
            return count;
    if (name && count < MOST_NAMES)
        names[count++] = name;
    return count;
}

static bool check_isa(const struct variant_selection *selection,
                      const struct implementation *implementation, struct error *error)
{
    if (implementation->kind != IMPL_ONE_ISA)
        return true;
    if (!loraprof_isa_supported(implementation->isa))
        return FAIL(error, "this CPU cannot run '%s'; its best is '%s'", implementation->name,
                    loraprof_isa_name(loraprof_isa_best()));
    return isa_is_within(implementation->isa, selection->isa) ||
           FAIL(error, "'%s' is above --isa %s: drop one of the two", implementation->name,
                loraprof_isa_name(selection->isa));
}

static bool check_name(const struct variant_selection *selection, const char *name,
                       const struct workload *const *workloads, size_t workload_count,
                       struct error *error)
{
    const char *names[MOST_NAMES];
    size_t count = 0;
    for (size_t i = 0; i < workload_count; i++) {
        const struct implementation *const found = find(workloads[i], name);
        if (found)
            return check_isa(selection, found, error);
        const struct workload_rows rows = workload_rows(workloads[i]);
        for (size_t j = 0; j < rows.count; j++)
            if (has_name(rows.at[j]))
                count =
                    add_name(names, add_name(names, count, rows.at[j]->name), rows.at[j]->alias);
    }
    for (size_t i = 0; i < selection->plugin_count; i++)
        if (strstr(selection->plugins[i], name))
            return FAIL(error,
                        "'%s' is a plugin, which is always measured, against the baseline and our "
                        "kernel: leave it out of --impl and --baseline",
                        name);
    char kind[64] = "implementation";
    if (workload_count == 1)
        text_format(kind, sizeof kind, "%s implementation", workloads[0]->name);
    size_t index;
    return text_choose(name, names, count, kind, &index, error);
}

bool selection_check(const struct variant_selection *selection,
                     const struct workload *const *workloads, size_t workload_count,
                     struct error *error)
{
    bool takes_plugins = false;
    for (size_t i = 0; i < workload_count; i++)
        takes_plugins |= plugin_row(workloads[i]) != NULL;
    if (selection->plugin_count > 0 && !takes_plugins)
        return FAIL(error, "--plugin is for the forward, layer and backward workloads, on the CPU");
    if (selection->plugin_count > 0 &&
        selection->count + selection->plugin_count > MAX_NAMED_VARIANTS)
        return FAIL(error, "--impl and --plugin take %d names between them", MAX_NAMED_VARIANTS);
    for (size_t i = 0; i < selection->count; i++)
        if (!check_name(selection, selection->names[i], workloads, workload_count, error))
            return false;
    return !selection->baseline[0] ||
           check_name(selection, selection->baseline, workloads, workload_count, error);
}
