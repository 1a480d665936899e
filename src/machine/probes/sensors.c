#include "machine/probes/sensors.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/readings.h"
#include "machine/sysfs.h"

enum { MILLIDEGREES = 1000 };

/* Shell patterns. The first row that matches decides, and its position is the input's rank. */
static const struct rule {
    const char *chip, *label;
    enum sensor_tier tier;
} rules[] = {
    {"coretemp", "@(Package|Physical) id*", TIER_CPU_DRIVER},
    {"coretemp", "*", TIER_CPU_DRIVER},
    /* Where there is a Tdie, Tctl carries an offset for fan control. */
    {"@(k10temp|zenpower)", "Tdie", TIER_CPU_DRIVER},
    {"@(k10temp|zenpower)", "Tctl", TIER_CPU_DRIVER},
    {"@(k10temp|zenpower)", "", TIER_CPU_DRIVER},
    {"@(k10temp|zenpower)", "Tccd*", TIER_CPU_DRIVER},
    {"x86_pkg_temp", "*", TIER_PACKAGE_ZONE},
    /* These zones report a fixed trip point, not a temperature. */
    {"*trip*", "*", TIER_NONE},
    {"@(cpu|bigcore|littlecore|cluster)*", "*", TIER_NAMED_CPU},
    {"*", "*", TIER_NONE},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static unsigned find_rule(const struct sensor *sensor)
{
    unsigned row = 0;
    while (row + 1 < COUNT_OF(rules) &&
           !(matches(rules[row].chip, sensor->chip) && matches(rules[row].label, sensor->label)))
        row++;
    return row;
}

/* Turns temp1_input into temp1_KIND. Only hwmon inputs have such files beside them. */
static bool name_sibling(const struct sensor *sensor, const char *kind, char *name, size_t size)
{
    const char *const ending = strrchr(sensor->file, '_');
    if (!ending || strcmp(ending, "_input") != 0)
        return false;
    text_format(name, size, "%.*s_%s", (int)(ending - sensor->file), sensor->file, kind);
    return true;
}

static double read_sibling(const struct sensor *sensor, const char *kind)
{
    char name[sizeof sensor->file];
    return name_sibling(sensor, kind, name, sizeof name) ? sysfs_number(sensor->folder.text, name)
                                                         : (double)NAN;
}

double sensor_read(const struct sensor *sensor)
{
    const double celsius = sysfs_number(sensor->folder.text, sensor->file) / MILLIDEGREES;
    if (!(celsius > 0 && celsius <= HIGHEST_READING_C) || read_sibling(sensor, "fault") > 0)
        return (double)NAN;
    return celsius;
}

/* `sensor` comes with its chip and device, and any label that no file gives. */
static void add_input(struct sensors *all, struct sensor sensor, const char *path)
{
    struct sensor *const grown = reallocarray(all->list, all->count + 1, sizeof *grown);
    if (!grown)
        return;
    char name[sizeof sensor.file];
    sensor.folder = path_folder(path);
    text_copy(sensor.file, sizeof sensor.file, basename(path));
    if (!sensor.label[0] && name_sibling(&sensor, "label", name, sizeof name))
        sysfs_text(sensor.folder.text, name, sensor.label, sizeof sensor.label);
    sensor.rank = find_rule(&sensor);
    sensor.tier = rules[sensor.rank].tier;
    all->list = grown;
    all->list[all->count++] = sensor;
}

/* Every named hwmon chip's inputs, then every thermal zone. It reads no temperature. */
static struct sensors list_all(const char *sysroot)
{
    struct sensors all = {0};
    struct sensor sensor = {.device = 0};
    struct sysfs_walk chip = {path_join(sysroot, "sys/class/hwmon"), "hwmon", .suffix = ""};
    for (; sysfs_next(&chip); sensor.device++) {
        /* Old drivers keep their files one folder down. */
        const struct path folders[] = {chip.path, path_join(chip.path.text, "device")};
        if (!sysfs_text(folders[0].text, "name", sensor.chip, sizeof sensor.chip) &&
            !sysfs_text(folders[1].text, "name", sensor.chip, sizeof sensor.chip))
            continue;
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            for (struct sysfs_walk in = {folders[i], "temp", .suffix = "_input"}; sysfs_next(&in);)
                add_input(&all, sensor, in.path.text);
    }
    struct sysfs_walk zone = {path_join(sysroot, "sys/class/thermal"), "thermal_zone",
                              .suffix = ""};
    for (; sysfs_next(&zone); sensor.device++)
        if (sysfs_text(zone.path.text, "type", sensor.chip, sizeof sensor.chip))
            add_input(&all, sensor, path_join(zone.path.text, "temp").text);
    return all;
}

/* Adds nothing unless the path is a regular file. */
static void add_file(struct sensors *sensors, const char *path)
{
    struct path absolute;
    struct stat status;
    if (!realpath(path, absolute.text) || stat(absolute.text, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    struct sensor sensor = {.device = 0};
    text_copy(sensor.chip, sizeof sensor.chip, basename(path_folder(absolute.text).text));
    text_copy(sensor.label, sizeof sensor.label, basename(absolute.text));
    add_input(sensors, sensor, absolute.text);
}

/* As k10temp/Tctl, or it8686/temp3 for an input with no label. A zone has only its type. */
static void name_input(const struct sensor *sensor, char *name, size_t size)
{
    const size_t stem = strcspn(sensor->file, "_");
    text_copy(name, size, sensor->chip);
    if (sensor->label[0])
        text_append(name, size, "/%s", sensor->label);
    else if (sensor->file[stem])
        text_append(name, size, "/%.*s", (int)stem, sensor->file);
}

static bool is_called(const struct sensor *sensor, const char *name)
{
    char input[sizeof sensor->chip + sizeof sensor->label];
    name_input(sensor, input, sizeof input);
    return strcasecmp(name, sensor->chip) == 0 || strcasecmp(name, input) == 0;
}

static bool precedes(const struct sensor *a, const struct sensor *b)
{
    return a->tier != b->tier ? a->tier < b->tier : a->device == b->device && a->rank < b->rank;
}

/* Chips are listed in order, and this insertion sort is stable. */
struct sensors sensors_choose(const char *sysroot, const char *name)
{
    const struct sensors all = list_all(sysroot);
    struct sensors chosen = {all.list, 0};
    for (size_t i = 0; i < all.count; i++) {
        const struct sensor sensor = all.list[i];
        if (name ? !is_called(&sensor, name) : sensor.tier == TIER_NONE)
            continue;
        size_t at = chosen.count++;
        for (; at > 0 && precedes(&sensor, &chosen.list[at - 1]); at--)
            chosen.list[at] = chosen.list[at - 1];
        chosen.list[at] = sensor;
    }
    if (name && chosen.count == 0)
        add_file(&chosen, path_join(sysroot, name).text);
    if (name && chosen.count == 0)
        add_file(&chosen, name);
    for (size_t i = 0; i < chosen.count; i++)
        chosen.list[i].limit_c = read_sibling(&chosen.list[i], "crit") / MILLIDEGREES;
    return chosen;
}

/* Writes " NAME," once for each input, or for each chip. False if some do not fit. */
static bool list_names(struct sensors all, bool by_input, char *text, size_t size)
{
    bool is_whole = true;
    text[0] = '\0';
    for (size_t i = 0; i < all.count; i++) {
        char input[sizeof all.list->chip + sizeof all.list->label], entry[sizeof input + 2];
        name_input(&all.list[i], input, sizeof input);
        text_format(entry, sizeof entry, " %s,", by_input ? input : all.list[i].chip);
        if (!strstr(text, entry) && strlen(text) + strlen(entry) < size)
            text_append(text, size, "%s", entry);
        is_whole &= strstr(text, entry) != NULL;
    }
    return is_whole;
}

bool sensors_check_name(const char *sysroot, const char *name, struct error *error)
{
    const struct sensors named = sensors_choose(sysroot, name);
    free(named.list);
    if (named.count > 0)
        return true;
    char names[400];
    const struct sensors all = list_all(sysroot);
    const bool is_whole =
        list_names(all, true, names, sizeof names) || list_names(all, false, names, sizeof names);
    free(all.list);
    if (all.count == 0)
        return FAIL(error, "unknown sensor '%.200s', and this machine has none: drop --sensor",
                    name);
    return FAIL(error, "unknown sensor '%.56s'; choose from%s%s or give a file's path", name, names,
                is_whole ? "" : " ...");
}
