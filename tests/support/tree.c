#include "support/tree.h"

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

bool tree_try_open(struct tree *tree, const char *sensor)
{
    const struct clock clock = {tree_now, tree};
    const struct monitor_config config = {tree->root.text, sensor, &clock, TREE_SPANS};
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
