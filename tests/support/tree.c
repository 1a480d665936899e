#include "support/tree.h"

#include <stdio.h>

#include "base/text.h"

int tree_set_up(void **state)
{
    struct tree *const tree = calloc(1, sizeof *tree);
    require(tree);
    tree->root = scratch_create();
    *state = tree;
    return 0;
}

int tree_tear_down(void **state)
{
    struct tree *const tree = *state;
    monitor_close(tree->monitor);
    scratch_remove(&tree->root);
    free(tree);
    return 0;
}

void tree_unpack(struct tree *tree, const char *name)
{
    struct path description;
    text_format(description.text, sizeof description.text, "%s/tests/data/machines/%s.tsv",
                SOURCE_DIR, name);
    scratch_remove(&tree->root);
    tree->root = scratch_create();
    char *const text = file_read(description.text);
    for (char *lines = text; lines && *lines;) {
        char *content = strsep(&lines, "\n");
        const char *const path = strsep(&content, "\t");
        require(content);
        tree_write(tree, path, content);
    }
    free(text);
}

void tree_write(const struct tree *tree, const char *name, const char *content)
{
    char line[1024];
    text_format(line, sizeof line, "%s\n", content);
    file_write(tree->root.text, name, line);
}

void tree_print(const struct tree *tree, const char *name, const char *format, ...)
{
    char content[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(content, sizeof content, format, arguments);
    va_end(arguments);
    tree_write(tree, name, content);
}

void tree_write_process(const struct tree *tree, const char *folder, struct tree_process process)
{
    tree_print(tree, path_join(folder, "stat").text,
               "%d (%s) %c %d 1 1 0 -1 4194304 99 0 0 0 %d 0 %d 0 20 -5 %d 0 1146957 3133440 411 "
               "18446744073709551615 1 1 1 0 0 0 0 0 0 0 0 0 17 %d 0 0 0",
               process.pid, process.name, process.state, process.parent, process.ticks,
               process.children_ticks, 1 + process.other_threads, process.cpu);
}

void tree_remove(const struct tree *tree, const char *name)
{
    const struct path path = path_join(tree->root.text, name);
    scratch_remove(&path);
}

static int64_t tree_now(void *context)
{
    const struct tree *const tree = context;
    return tree->now_ns;
}

static void keep_sensors(void *context, const struct sensor_snapshot *sensors)
{
    struct tree *const tree = context;
    tree->sensors = *sensors;
    tree->sensors_count++;
}

bool tree_try_open(struct tree *tree, const char *sensor)
{
    const struct clock clock = {tree_now, tree, NULL};
    const struct monitor_config config = {
        .sysroot = tree->root.text,
        .sensor = sensor,
        .clock = &clock,
        .spans = TREE_SPANS,
        .cpu = tree->cpu,
        .follows_gpu = tree->follows_gpu,
        .names_neighbours = true,
        .listen = keep_sensors,
        .context = tree,
    };
    monitor_close(tree->monitor);
    tree->monitor = monitor_open(&config, &tree->error);
    return tree->monitor != NULL;
}

static struct machine_readings checked_readings(struct tree *tree)
{
    enum { PANEL_COLUMNS = 36 };
    struct machine_readings readings;
    monitor_read(tree->monitor, &readings);
    assert_in_range(strlen(readings.temperature.source), 1, PANEL_COLUMNS);
    assert_in_range(strlen(readings.steal.source), 1, PANEL_COLUMNS);
    assert_in_range(strlen(readings.pressure.source), 1, PANEL_COLUMNS);
    for (size_t i = 0; gauge_kind_at(i); i++) {
        const struct gauge *const gauge = gauge_of(&readings, gauge_kind_at(i));
        assert_in_range(strlen(gauge->source), 1, sizeof gauge->source - 2);
        assert_true(isnan(gauge->value) || (isfinite(gauge->value) && gauge->value >= 0));
    }
    return readings;
}

struct machine_readings tree_open(struct tree *tree, const char *sensor)
{
    if (!tree_try_open(tree, sensor))
        fail_msg("%s", tree->error.message);
    return checked_readings(tree);
}

struct machine_readings tree_poll(struct tree *tree)
{
    tree->now_ns += NS_PER_S;
    monitor_poll(tree->monitor);
    return checked_readings(tree);
}

struct sensor_snapshot tree_tick(struct tree *tree)
{
    tree->now_ns += NS_PER_S / MONITOR_TICKS_PER_POLL;
    monitor_tick(tree->monitor);
    return tree->sensors;
}

void assert_no_reading(const struct gauge *gauge, const char *reason)
{
    assert_true(isnan(gauge->value));
    assert_contains(gauge->source, reason);
}
