/* The builds of a user's plugins: which to measure, which to beat, and how each has done. */
#ifndef ADVICE_WORKBENCH_H
#define ADVICE_WORKBENCH_H

#include "advice/remarks.h"
#include "engine/lineup.h"
#include "workloads/plugin_watch.h"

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
struct workbench {
    size_t count;
    size_t latest; /* the plugin that was loaded last */
    struct builds plugins[MAX_PLUGINS];
};

/* Takes the lineup's files as they are now. One that it already has keeps its history. */
void workbench_follow(struct workbench *workbench, const struct lineup *lineup);
void workbench_close(struct workbench *workbench);

/* A bit for each plugin that has been built again and has settled, for workbench_reload(). */
unsigned workbench_rebuilt(struct workbench *workbench, int64_t now_ns);
void workbench_reload(struct workbench *workbench, unsigned rebuilt);

/* Has the case's plugins run from their newest copies. The case then borrows the workbench. */
void workbench_lend(const struct workbench *workbench, struct case_spec *spec);

/* Adds a row for each build that is to be beaten. */
void workbench_add_rivals(const struct workbench *workbench, struct case_spec *spec);

/* Takes each result, ended or not, of a case that began after the last reload. */
void workbench_note(struct workbench *workbench, const struct case_result *result);

/* The plugin that this row is a build of, or else the latest. NULL without plugins. */
const struct builds *workbench_find(const struct workbench *workbench, const struct variant *row);

/* The row of the newest build, or NULL. */
const struct variant_result *builds_row(const struct builds *builds,
                                        const struct case_result *result);

/* As "BUILD 3 IS FASTER than build 2". */
struct remark builds_headline(const struct builds *builds);

#endif
