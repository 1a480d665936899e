#include "features/live/plugin_builds.h"

#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"

static void drop_copy(int copy)
{
    if (copy > 0)
        close(copy);
}

static void forget(struct builds *builds)
{
    drop_copy(builds->copy);
    drop_copy(builds->rival_copy);
    memset(builds, 0, sizeof *builds);
}

/* If the last build failed or was never timed, the new build inherits its rival. */
static void load(struct plugin_builds *all, size_t index)
{
    struct builds *const builds = &all->plugins[index];
    const struct build last = builds->newest_first[0];
    const bool is_good = builds->copy > 0 && last.median_ns > 0;
    drop_copy(is_good ? builds->rival_copy : builds->copy);
    if (is_good)
        builds->rival_copy = builds->copy;
    builds->copy = plugin_watch_take(&builds->watch);

    builds->count = size_min(builds->count + 1, BUILD_HISTORY);
    memmove(builds->newest_first + 1, builds->newest_first, (builds->count - 1) * sizeof last);
    builds->newest_first[0] = (struct build){last.number + 1, is_good ? last.number : last.rival,
                                             time(NULL), .median_ns = NAN};
    all->latest = index;
}

void plugin_builds_follow(struct plugin_builds *all, const struct variant_selection *selection)
{
    for (size_t i = selection->plugin_count; i < all->count; i++)
        forget(&all->plugins[i]);
    all->count = selection->plugin_count;
    if (all->latest >= all->count)
        all->latest = 0;
    for (size_t i = all->count; i-- > 0;) {
        struct builds *const builds = &all->plugins[i];
        struct path *const path = &builds->watch.path;
        if (strcmp(path->text, selection->plugins[i]) != 0) {
            forget(builds);
            text_copy(path->text, sizeof path->text, selection->plugins[i]);
        }
        if (builds->count == 0 || plugin_watch_has_changed(&builds->watch))
            load(all, i);
    }
}

void plugin_builds_close(struct plugin_builds *all)
{
    plugin_builds_follow(all, &(struct variant_selection){.plugin_count = 0});
}

unsigned plugin_builds_rebuilt(struct plugin_builds *all, int64_t now_ns)
{
    unsigned rebuilt = 0;
    for (size_t i = 0; i < all->count; i++)
        if (plugin_watch_has_settled(&all->plugins[i].watch, now_ns))
            rebuilt |= 1U << i;
    return rebuilt;
}

void plugin_builds_reload(struct plugin_builds *all, unsigned rebuilt)
{
    for (size_t i = 0; i < all->count; i++)
        if (rebuilt & 1U << i)
            load(all, i);
}

static bool is_build_of(const struct builds *builds, const struct variant *variant)
{
    return variant->plugin.path && strcmp(variant->plugin.path, builds->watch.path.text) == 0;
}

void plugin_builds_use_newest(const struct plugin_builds *all, struct case_spec *spec)
{
    for (const struct builds *builds = all->plugins; builds < all->plugins + all->count; builds++)
        for (size_t i = 0; i < spec->variant_count; i++)
            if (is_build_of(builds, &spec->variants[i]))
                spec->variants[i].plugin =
                    (struct plugin_source){builds->watch.path.text, builds->copy, false};
}

void plugin_builds_add_rivals(const struct plugin_builds *all, struct case_spec *spec)
{
    for (const struct builds *builds = all->plugins; builds < all->plugins + all->count; builds++)
        if (builds->rival_copy > 0)
            case_add_plugin(
                spec, (struct plugin_source){builds->watch.path.text, builds->rival_copy, true});
}

const struct variant_result *builds_row(const struct builds *builds,
                                        const struct case_result *result)
{
    for (const struct variant_result *row = result->variants;
         row < result->variants + result->row_count; row++)
        if (is_build_of(builds, &row->variant) && !row->variant.plugin.is_previous)
            return row;
    return NULL;
}

/* A case that fails as a whole says nothing of the build. */
void plugin_builds_update(struct plugin_builds *all, const struct case_result *result)
{
    for (size_t i = 0; i < all->count && result->stop != STOP_ERROR; i++) {
        struct build *const build = &all->plugins[i].newest_first[0];
        const struct variant_result *const row = builds_row(&all->plugins[i], result);
        if (!row || (!row->failed && row->samples == 0))
            continue;
        build->title = case_title(result->workload, &result->problem);
        build->fault = row->failed ? row->error : (struct error){""};
        build->median_ns = row->failed ? (double)NAN : row->ns.median;
        build->versus = row->versus[VERSUS_PREVIOUS];
        build->versus.exists &= !row->failed && !isnan(build->versus.speedup.low);
    }
}

const struct builds *plugin_builds_find(const struct plugin_builds *all, const struct variant *row)
{
    for (size_t i = 0; i < all->count; i++)
        if (is_build_of(&all->plugins[i], row))
            return &all->plugins[i];
    return all->count > 0 ? &all->plugins[all->latest] : NULL;
}

struct remark builds_headline(const struct builds *builds)
{
    static const char *const verdicts[] = {[VERDICT_INCONCLUSIVE] = "IS TOO CLOSE TO CALL against",
                                           [VERDICT_SAME] = "IS THE SAME as",
                                           [VERDICT_FASTER] = "IS FASTER than",
                                           [VERDICT_SLOWER] = "IS SLOWER than"};
    const struct build *const build = &builds->newest_first[0];
    struct remark remark = {""};
    SAY(&remark, "BUILD %u ", build->number);
    if (*build->fault.message && build->rival > 0)
        SAY(&remark, "FAILED: build %u is still the one to beat", build->rival);
    else if (*build->fault.message)
        SAY(&remark, "FAILED");
    else if (build->versus.exists)
        SAY(&remark, "%s build %u", verdicts[build->versus.verdict], build->rival);
    else
        SAY(&remark, "%s", isnan(build->median_ns) ? "IS BEING TRIED" : "GIVES THE RIGHT RESULT");
    return remark;
}
