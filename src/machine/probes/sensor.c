#include "machine/probes/sensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "machine/probes/temperature.h"

enum { MILLIDEGREES = 1000 };

struct scan {
    struct sensor sensor;
    sensor_visitor *visit;
    void *context;
};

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

static void set_path(struct sensor *sensor, const char *path)
{
    const char *const file = basename(path);
    text_format(sensor->folder.text, sizeof sensor->folder.text, "%.*s", (int)(file - path - 1),
                path);
    text_copy(sensor->file, sizeof sensor->file, file);
}

static void visit_input(const char *path, unsigned number, void *context)
{
    (void)number;
    struct scan *const scan = context;
    struct sensor *const sensor = &scan->sensor;
    char name[sizeof sensor->file];
    set_path(sensor, path);
    if (name_sibling(sensor, "label", name, sizeof name))
        sysfs_text(sensor->folder.text, name, sensor->label, sizeof sensor->label);
    scan->visit(sensor, scan->context);
}

static void visit_chip(const char *path, unsigned number, void *context)
{
    (void)number;
    struct scan *const scan = context;
    struct sensor *const sensor = &scan->sensor;
    /* Old drivers keep their files one folder down. */
    const struct path device = path_join(path, "device");
    if (!sysfs_text(path, "name", sensor->chip, sizeof sensor->chip) &&
        !sysfs_text(device.text, "name", sensor->chip, sizeof sensor->chip))
        return;
    sensor->device++;
    sysfs_each(path, "temp", "_input", visit_input, scan);
    sysfs_each(device.text, "temp", "_input", visit_input, scan);
}

static void visit_zone(const char *path, unsigned number, void *context)
{
    (void)number;
    struct scan *const scan = context;
    struct sensor *const sensor = &scan->sensor;
    if (!sysfs_text(path, "type", sensor->chip, sizeof sensor->chip))
        return;
    sensor->device++;
    sensor->label[0] = '\0';
    set_path(sensor, path_join(path, "temp").text);
    scan->visit(sensor, scan->context);
}

void sensor_each(const char *sysroot, sensor_visitor *visit, void *context)
{
    struct scan scan = {.visit = visit, .context = context};
    sysfs_each(path_join(sysroot, "sys/class/hwmon").text, "hwmon", "", visit_chip, &scan);
    sysfs_each(path_join(sysroot, "sys/class/thermal").text, "thermal_zone", "", visit_zone, &scan);
}

bool sensor_from_file(const char *path, struct sensor *sensor)
{
    struct path absolute;
    struct stat status;
    if (!realpath(path, absolute.text) || stat(absolute.text, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    *sensor = (struct sensor){0};
    set_path(sensor, absolute.text);
    text_copy(sensor->chip, sizeof sensor->chip, basename(sensor->folder.text));
    text_copy(sensor->label, sizeof sensor->label, sensor->file);
    return true;
}

double sensor_read(const struct sensor *sensor)
{
    const double celsius = sysfs_number(sensor->folder.text, sensor->file) / MILLIDEGREES;
    if (!(celsius > 0 && celsius <= HIGHEST_READING_C) || read_sibling(sensor, "fault") > 0)
        return (double)NAN;
    return celsius;
}

double sensor_limit(const struct sensor *sensor)
{
    return read_sibling(sensor, "crit") / MILLIDEGREES;
}
