/* The builds of a user's plugins: which to measure, which to beat, and how each has done. */
#ifndef FEATURES_LIVE_PLUGIN_BUILDS_H
#define FEATURES_LIVE_PLUGIN_BUILDS_H

#include "engine/variant_selection.h"
#include "report/remarks.h"
#include "workloads/providers/plugin/plugin_watch.h"

enum { BUILD_HISTORY = 50 };

/* As it did in the last case that timed it, or in which it failed. */
struct build {
    unsigned number, rival; /* from 1; the rival is the build that it has to beat, or 0 */
    time_t loaded;
    struct case_title title; /* of that case; empty until there is one */
    struct error fault;      /* or empty */
    double median_ns;
    struct comparison versus; /* its rival */
};

struct builds {
    struct plugin_watch watch;
    int copy, rival_copy; /* of the newest build and of its rival, as in struct plugin_source */
    size_t count;
    struct build newest_first[BUILD_HISTORY];
};

/* Zeroed means empty. It holds two copies of each plugin at most. */
struct plugin_builds {
    size_t count;
    size_t latest; /* the plugin that was loaded last */
    struct builds plugins[MAX_PLUGINS];
};

/* Takes the selection's files as they are now. One that it already has keeps its history. */
void plugin_builds_follow(struct plugin_builds *all, const struct variant_selection *selection);
void plugin_builds_close(struct plugin_builds *all);

/* A bit for each plugin that has been built again and has settled, for plugin_builds_reload(). */
unsigned plugin_builds_rebuilt(struct plugin_builds *all, int64_t now_ns);
void plugin_builds_reload(struct plugin_builds *all, unsigned rebuilt);

/* Has the case's plugins run from their newest copies. The case then borrows the builds. */
void plugin_builds_use_newest(const struct plugin_builds *all, struct case_spec *spec);

/* Adds a row for each build that is to be beaten. */
void plugin_builds_add_rivals(const struct plugin_builds *all, struct case_spec *spec);

/* Takes each result, ended or not, of a case that began after the last reload. */
void plugin_builds_update(struct plugin_builds *all, const struct case_result *result);

/* The plugin that this row is a build of, or else the latest. NULL without plugins. */
const struct builds *plugin_builds_find(const struct plugin_builds *all, const struct variant *row);

/* The row of the newest build, or NULL. */
const struct variant_result *builds_row(const struct builds *builds,
                                        const struct case_result *result);

/* As "BUILD 3 IS FASTER than build 2". */
struct remark builds_headline(const struct builds *builds);

#endif
