#include "engine/variant_selection.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "kernels/cpu.h"

enum { MOST_NAMES = 64 };

static const struct implementation *find(const struct workload *workload, const char *name)
{
    for (size_t i = 0; i < workload->implementation_count; i++) {
        const struct implementation *const row = &workload->implementations[i];
        if (row->kind != IMPL_PROBE &&
            (strcasecmp(name, row->name) == 0 || (row->alias && strcasecmp(name, row->alias) == 0)))
            return row;
    }
    return NULL;
}

static struct variant *add(enum loraprof_isa isa, const struct implementation *implementation,
                           struct case_spec *spec)
{
    if (spec->variant_count == MAX_VARIANTS)
        return NULL;
    size_t earlier = 0;
    for (size_t i = 0; i < spec->variant_count; i++)
        earlier += spec->variants[i].implementation == implementation;

    struct variant *const variant = &spec->variants[spec->variant_count++];
    *variant = (struct variant){.implementation = implementation};
    variant->settings =
        loraprof_default_settings(implementation->kind == IMPL_ONE_ISA ? implementation->isa : isa);
    text_copy(variant->name, sizeof variant->name, implementation->name);
    if (earlier > 0)
        text_append(variant->name, sizeof variant->name, "#%zu", earlier + 1);
    return variant;
}

struct variant *case_add_variant(struct case_spec *spec, const char *name, enum loraprof_isa isa)
{
    const struct workload *const workload = spec->workload;
    const struct implementation *found = find(workload, name);
    for (size_t i = 0; !found && i < workload->implementation_count; i++)
        if (strcmp(workload->implementations[i].name, name) == 0)
            found = &workload->implementations[i];
    return found ? add(isa, found, spec) : NULL;
}

static bool is_taken(const struct case_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->variant_count; i++)
        if (strcmp(spec->variants[i].name, name) == 0)
            return true;
    return find(spec->workload, name);
}

struct variant *case_add_plugin(struct case_spec *spec, struct plugin_source source)
{
    if (!spec->workload->plugin || spec->variant_count == MAX_VARIANTS)
        return NULL;
    struct variant variant = {spec->workload->plugin,
                              loraprof_default_settings(loraprof_isa_best()), .plugin = source,
                              .is_subject = !source.is_previous};
    const char *const slash = strrchr(source.path, '/'), *const file =
                                                             slash ? slash + 1 : source.path;
    const int length = (int)size_min(strcspn(file, "."), VARIANT_NAME_SIZE / 2);
    text_format(variant.name, sizeof variant.name, "%.*s%s", length, file,
                source.is_previous ? "~" : "");
    for (size_t copy = 2; is_taken(spec, variant.name) || !variant.name[0]; copy++)
        text_format(variant.name, sizeof variant.name, "%.*s-%zu", length, file, copy);
    text_sanitize(variant.name);

    size_t place = spec->variant_count++;
    for (; place > 0 && spec->variants[place - 1].implementation->kind == IMPL_PROBE; place--)
        spec->variants[place] = spec->variants[place - 1];
    spec->variants[place] = variant;
    return &spec->variants[place];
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
    const struct implementation *const ours = find(spec->workload, "tuned");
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
    const struct implementation *const ours = find(workload, "tuned");
    if (count > 0 && count < MAX_NAMED_VARIANTS && selection->plugin_count > 0 &&
        workload->plugin && !is_named(selection, workload, ours))
        chosen[count++] = ours;
    if (count > 0)
        return count;
    for (size_t i = 0; i < workload->implementation_count && count < MAX_NAMED_VARIANTS; i++)
        if (workload->implementations[i].kind == IMPL_DEFAULT)
            chosen[count++] = &workload->implementations[i];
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
    return same == count && count > 1 ? chosen[0] : &workload->implementations[0];
}

void selection_apply(const struct variant_selection *selection, struct case_spec *spec)
{
    const struct workload *const workload = spec->workload;
    const struct implementation *chosen[MAX_NAMED_VARIANTS];
    const size_t count = list_chosen(selection, workload, chosen);
    const struct implementation *baseline = choose_baseline(selection, workload, chosen, count);

    spec->variant_count = 0;
    add(selection->isa, baseline, spec);
    for (size_t i = 0; i < count; i++) {
        if (chosen[i] == baseline)
            baseline = NULL;
        else
            add(selection->isa, chosen[i], spec);
    }
    for (size_t i = 0; i < selection->plugin_count; i++)
        case_add_plugin(spec, (struct plugin_source){.path = selection->plugins[i]});
    mark_subjects(selection, spec);
    for (size_t i = 0; selection->with_probes && i < workload->implementation_count; i++)
        if (workload->implementations[i].kind == IMPL_PROBE &&
            !workload->implementations[i].is_on_request)
            add(selection->isa, &workload->implementations[i], spec);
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
        for (size_t j = 0; j < workloads[i]->implementation_count; j++) {
            const struct implementation *const row = &workloads[i]->implementations[j];
            if (row->kind != IMPL_PROBE)
                count = add_name(names, add_name(names, count, row->name), row->alias);
        }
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
        takes_plugins |= workloads[i]->plugin != NULL;
    if (selection->plugin_count > 0 && !takes_plugins)
        return FAIL(error, "--plugin is for the forward and layer workloads, on the CPU");
    if (selection->plugin_count > 0 &&
        selection->count + selection->plugin_count > MAX_NAMED_VARIANTS)
        return FAIL(error, "--impl and --plugin take %d names between them", MAX_NAMED_VARIANTS);
    for (size_t i = 0; i < selection->count; i++)
        if (!check_name(selection, selection->names[i], workloads, workload_count, error))
            return false;
    return !selection->baseline[0] ||
           check_name(selection, selection->baseline, workloads, workload_count, error);
}
