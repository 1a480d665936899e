/* A described machine in a scratch folder, with a monitor on it and a clock that tests move. */
#ifndef SUPPORT_TREE_H
#define SUPPORT_TREE_H

#include "machine/monitor.h"
#include "support/check.h"
#include "support/files.h"

enum { TREE_SPANS = 4 };

struct tree {
    struct path root;
    int64_t now_ns;
    int cpu; /* this and the next go into the monitor's configuration */
    bool follows_gpu;
    struct monitor *monitor;
    struct sensor_snapshot sensors; /* the last that the monitor told */
    unsigned sensors_count;
    struct error error;
};

/* Each such test gets an empty tree. List it with tree_test(). */
#define TREE_TEST(name)                                                                            \
    static void name##_on(struct tree *tree);                                                      \
    TEST(name)                                                                                     \
    {                                                                                              \
        name##_on(*state);                                                                         \
    }                                                                                              \
    static void name##_on(struct tree *tree)
#define tree_test(name) cmocka_unit_test_setup_teardown(name, tree_set_up, tree_tear_down)

int tree_set_up(void **state);
int tree_tear_down(void **state);

/* Replaces the tree by tests/data/machines/NAME.tsv, whose lines are a path, a tab and content. */
void tree_unpack(struct tree *tree, const char *name);
void tree_write(const struct tree *tree, const char *name, const char *content);
__attribute__((format(printf, 3, 4))) void tree_print(const struct tree *tree, const char *name,
                                                      const char *format, ...);
void tree_remove(const struct tree *tree, const char *name);

struct tree_process {
    int pid;
    const char *name;
    char state;
    int parent, ticks, children_ticks, other_threads, cpu;
};

/* Writes FOLDER/stat, as /proc has it. */
void tree_write_process(const struct tree *tree, const char *folder, struct tree_process process);

/* Replaces the monitor. On failure, tree->error says why. */
bool tree_try_open(struct tree *tree, const char *sensor);

/* Both give the readings afterwards. A poll comes one second after the last. */
struct machine_readings tree_open(struct tree *tree, const char *sensor);
struct machine_readings tree_poll(struct tree *tree);

/* Comes a tenth of a second after the last tick or poll. */
struct sensor_snapshot tree_tick(struct tree *tree);

void assert_no_reading(const struct gauge *gauge, const char *reason);

#endif
