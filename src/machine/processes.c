#include "machine/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "machine/conditions.h"
#include "machine/sysfs.h"

/* Two readings that lie further apart say little of what a process does now. */
#define LONGEST_SHARE_NS (3 * NS_PER_S)

/* A file takes some 10 us. This budget may be one scan overdrawn, so the first two are prompt. */
enum { FILES_PER_S = 250, MAX_THREADS_READ = 256 };

/* The fields of `stat`, as proc(5) numbers them. */
enum { PARENT = 4, USER = 14, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM, THREADS = 20, LAST_CPU = 39 };

/* A process chooses its own name, which may hold brackets, spaces and control characters. */
static bool read_process(const char *folder, struct process *process)
{
    char text[1024];
    sysfs_text(folder, "stat", text, sizeof text);
    const char *const name = strchr(text, '('), *const end = strrchr(text, ')'), *rest = text;
    const double pid = sysfs_take_number(&rest);
    if (!name || !end || end < name || end[1] != ' ' || !(pid <= INT_MAX))
        return false;

    double fields[LAST_CPU + 1];
    rest = end + 2;
    for (int i = PARENT; i <= LAST_CPU; i++) {
        rest += strcspn(rest, " ");
        rest += strspn(rest, " ");
        fields[i] = sysfs_take_number(&rest);
    }
    if (!(fields[PARENT] <= INT_MAX && fields[LAST_CPU] <= INT_MAX) ||
        isnan(fields[USER] + fields[SYSTEM]))
        return false;
    *process = (struct process){
        .who = {(pid_t)pid, .cpus = NAN},
        .parent = (pid_t)fields[PARENT],
        .is_runnable = end[2] == 'R',
        .has_threads = fields[THREADS] > 1,
        .cpu = (int)fields[LAST_CPU],
        .used_ns = (fields[USER] + fields[SYSTEM]) * PROC_TICK_NS,
        .children_used_ns = (fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM]) * PROC_TICK_NS,
    };
    text_format(process->who.name, sizeof process->who.name, "%.*s", (int)(end - name - 1),
                name + 1);
    for (char *at = process->who.name; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    /* Our own processes are never reported, and this one must not be taken for them. */
    if (strcmp(process->who.name, "loraprof") == 0)
        text_copy(process->who.name, sizeof process->who.name, "another loraprof");
    return true;
}

static struct path folder_of(const char *sysroot, double pid)
{
    char name[32];
    text_format(name, sizeof name, "proc/%.0f", pid);
    return path_join(sysroot, name);
}

static bool read_self(const char *sysroot, struct process *self)
{
    *self = (struct process){.who.pid = -1};
    return read_process(path_join(sysroot, "proc/self").text, self);
}

static double living_children_ns(const char *sysroot)
{
    double ns = NAN;
    struct sysfs_walk thread = {path_join(sysroot, "proc/self/task"), "", .suffix = ""};
    while (sysfs_next(&thread)) {
        char pids[4096];
        if (isnan(ns) && access(path_join(thread.path.text, "children").text, R_OK) == 0)
            ns = 0;
        sysfs_text(thread.path.text, "children", pids, sizeof pids);
        const char *rest = pids;
        struct process child;
        for (double pid; !isnan(pid = sysfs_take_number(&rest));)
            if (read_process(folder_of(sysroot, pid).text, &child))
                ns += child.used_ns + child.children_used_ns;
    }
    return ns;
}

/* A child's time passes to its parent when it is reaped, which must not happen between readings. */
double processes_own_ns(const char *sysroot)
{
    enum { TRIES = 3 };
    struct process before, after;
    if (!read_self(sysroot, &before))
        return 0;
    for (int i = 0; i < TRIES; i++, before = after) {
        const double living_ns = living_children_ns(sysroot);
        read_self(sysroot, &after);
        if (after.children_used_ns == before.children_used_ns)
            return after.used_ns + after.children_used_ns + living_ns;
    }
    return NAN;
}

static double cpus_between(double used_ns, int64_t ns)
{
    return used_ns >= 0 && ns >= SHORTEST_SHARE_NS && ns <= LONGEST_SHARE_NS ? used_ns / (double)ns
                                                                             : (double)NAN;
}

static int busiest_first(const void *left, const void *right)
{
    const struct process *const a = left, *const b = right;
    const double difference = fmax(b->who.cpus, 0) - fmax(a->who.cpus, 0);
    return difference == 0 ? a->who.pid - b->who.pid : difference > 0 ? 1 : -1;
}

/* The processes that most deserve a second look, best first. */
struct shortlist {
    size_t count;
    double scores[MAX_SUSPECTS + 1];
    struct process list[MAX_SUSPECTS + 1];
};

static void shortlist_add(struct shortlist *best, const struct process *process, double score)
{
    size_t at = best->count;
    for (; at > 0 && best->scores[at - 1] < score; at--) {
        best->scores[at] = best->scores[at - 1];
        best->list[at] = best->list[at - 1];
    }
    best->scores[at] = score;
    best->list[at] = *process;
    best->count += best->count < MAX_SUSPECTS;
}

/* Since the last scan, which listed the processes in the order of their ids, as this one does. */
static double used_since_scan(const struct processes *processes, const struct process *process,
                              size_t *place)
{
    if (!processes->seen)
        return NAN;
    while (*place < processes->seen_count && processes->seen[*place].pid < process->who.pid)
        ++*place;
    const bool was_seen =
        *place < processes->seen_count && processes->seen[*place].pid == process->who.pid;
    return process->used_ns - (was_seen ? processes->seen[*place].used_ns : 0);
}

static void consider(const struct processes *processes, struct process process, double used_ns,
                     struct shortlist *best)
{
    const int64_t since_ns = process.read_ns - processes->scanned_ns;
    process.who.cpus = cpus_between(used_ns, since_ns);
    for (size_t i = 0; i < processes->suspect_count && isnan(process.who.cpus); i++)
        if (processes->suspects[i].who.pid == process.who.pid)
            process.who.cpus = processes->suspects[i].who.cpus;
    const double score =
        process.is_runnable + fmax(process.who.cpus, used_ns > 0 ? used_ns / (double)since_ns : 0);
    if (score > 0)
        shortlist_add(best, &process, score);
}

bool processes_scan(struct processes *processes, int64_t now_ns)
{
    const int64_t since_ns = now_ns - processes->scanned_ns;
    const double owed = fmax(processes->owed_files - FILES_PER_S * (double)since_ns / NS_PER_S, 0);
    if (processes->seen && (owed > (double)processes->seen_count || since_ns < SHORTEST_SHARE_NS))
        return false;

    struct process self, process;
    struct shortlist best = {0};
    struct process_time *seen = NULL;
    size_t count = 0, place = 0;
    read_self(processes->sysroot, &self);
    struct sysfs_walk walk = {path_join(processes->sysroot, "proc"), "", .suffix = ""};
    while (sysfs_next(&walk)) {
        struct process_time *const grown = read_process(walk.path.text, &process)
                                               ? array_make_room(seen, count, sizeof *seen)
                                               : NULL;
        if (!grown)
            continue;
        seen = grown;
        seen[count++] = (struct process_time){process.who.pid, process.used_ns};
        process.read_ns = now_ns;
        if (process.who.pid != self.who.pid && process.parent != self.who.pid)
            consider(processes, process, used_since_scan(processes, &process, &place), &best);
    }
    free(processes->seen);
    *processes = (struct processes){processes->sysroot,   best.count,
                                    .seen_count = count,  .seen = seen,
                                    .scanned_ns = now_ns, .owed_files = owed + (double)count};
    memcpy(processes->suspects, best.list, sizeof processes->suspects);
    qsort(processes->suspects, best.count, sizeof process, busiest_first);
    return true;
}

double processes_follow(struct processes *processes, int64_t now_ns)
{
    double cpus = 0;
    size_t kept = 0;
    for (size_t i = 0; i < processes->suspect_count; i++) {
        const struct process before = processes->suspects[i];
        struct process now = before;
        if (now_ns - before.read_ns >= SHORTEST_SHARE_NS) {
            if (!read_process(folder_of(processes->sysroot, before.who.pid).text, &now))
                continue;
            now.read_ns = now_ns;
            now.who.cpus = cpus_between(now.used_ns - before.used_ns, now_ns - before.read_ns);
        }
        processes->suspects[kept++] = now;
        cpus += fmax(now.who.cpus, 0);
    }
    processes->suspect_count = kept;
    qsort(processes->suspects, kept, sizeof *processes->suspects, busiest_first);
    return cpus;
}

static bool has_thread_on(const char *sysroot, pid_t pid, int cpu, size_t *files)
{
    bool is_found = false;
    struct process thread;
    struct sysfs_walk walk = {path_join(folder_of(sysroot, pid).text, "task"), "", .suffix = ""};
    while (sysfs_next(&walk)) {
        if (is_found || *files == MAX_THREADS_READ)
            continue;
        ++*files;
        is_found = read_process(walk.path.text, &thread) && thread.is_runnable && thread.cpu == cpu;
    }
    return is_found;
}

struct neighbour processes_on_cpu(const struct processes *processes, int cpu, bool reads_threads)
{
    struct neighbour found = {0};
    size_t files = 0;
    for (size_t i = 0; i < processes->suspect_count && !found.pid; i++) {
        const struct process *const suspect = &processes->suspects[i];
        const bool has_run = suspect->who.cpus > 0;
        /* A process's own line gives the CPU of its first thread, which may only wait. */
        if ((suspect->cpu == cpu && (suspect->is_runnable || (has_run && !suspect->has_threads))) ||
            (reads_threads && suspect->has_threads && suspect->who.cpus != 0 &&
             files < MAX_THREADS_READ &&
             has_thread_on(processes->sysroot, suspect->who.pid, cpu, &files)))
            found = suspect->who;
    }
    return found;
}

void processes_free(struct processes *processes)
{
    free(processes->seen);
}
