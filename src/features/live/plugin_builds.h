/*
 * The history of each plugin's builds. A new build is timed against its rival, which is the last
 * build that worked.
 */
#ifndef FEATURES_LIVE_PLUGIN_BUILDS_H
#define FEATURES_LIVE_PLUGIN_BUILDS_H

#include "engine/variant_selection.h"
#include "report/remarks.h"
#include "workloads/providers/plugin/plugin_watch.h"

enum { BUILD_HISTORY = 50 };

/* A build's result in the last case in which it was timed or failed. */
struct build {
    unsigned number, rival; /* counted from 1; a rival of 0 means none */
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

/* Loads the selection's plugin files as they are now. A known file keeps its history. */
void plugin_builds_follow(struct plugin_builds *all, const struct variant_selection *selection);
void plugin_builds_close(struct plugin_builds *all);

/* A bit for each plugin whose file was rebuilt and is no longer being written. */
unsigned plugin_builds_rebuilt(struct plugin_builds *all, int64_t now_ns);
void plugin_builds_reload(struct plugin_builds *all, unsigned rebuilt);

/* Makes the case run the newest copy of each plugin. The case borrows from `all`. */
void plugin_builds_use_newest(const struct plugin_builds *all, struct case_spec *spec);

/* Adds a row for each plugin's rival. */
void plugin_builds_add_rivals(const struct plugin_builds *all, struct case_spec *spec);

/* Call it with each result, finished or not, of a case that began after the last reload. */
void plugin_builds_update(struct plugin_builds *all, const struct case_result *result);

/* The plugin that this row is a build of, or else the latest. NULL without plugins. */
const struct builds *plugin_builds_find(const struct plugin_builds *all, const struct variant *row);

/* The row of the newest build, or NULL. */
const struct variant_result *builds_row(const struct builds *builds,
                                        const struct case_result *result);

/* As "BUILD 3 IS FASTER than build 2". */
struct remark builds_headline(const struct builds *builds);

#endif
