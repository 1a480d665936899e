#include "machine/probes/sensor_choice.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"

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

struct filter {
    struct sensor_choice *choice;
    const char *name;
};

struct sensor_names {
    char text[400];
    bool cut;
    bool with_inputs;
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

static bool precedes(const struct candidate *a, const struct candidate *b)
{
    if (a->tier != b->tier)
        return a->tier < b->tier;
    return a->sensor.device == b->sensor.device && a->rank < b->rank;
}

/* Chips are visited in order, and this insertion sort is stable. */
static void add_candidate(struct sensor_choice *choice, const struct sensor *sensor,
                          enum sensor_tier tier, unsigned rank)
{
    struct candidate *const grown =
        reallocarray(choice->candidates, choice->count + 1, sizeof *grown);
    if (!grown)
        return;
    const struct candidate added = {*sensor, tier, rank, sensor_limit(sensor)};
    size_t at = choice->count++;
    for (; at > 0 && precedes(&added, &grown[at - 1]); at--)
        grown[at] = grown[at - 1];
    grown[at] = added;
    choice->candidates = grown;
}

static void add_if_wanted(const struct sensor *sensor, void *context)
{
    const struct filter *const filter = context;
    const unsigned row = find_rule(sensor);
    if (filter->name ? is_called(sensor, filter->name) : rules[row].tier != TIER_NONE)
        add_candidate(filter->choice, sensor, rules[row].tier, row);
}

void sensor_choice_update(struct sensor_choice *choice, const char *sysroot, const char *name)
{
    sensor_choice_free(choice);
    sensor_each(sysroot, add_if_wanted, &(struct filter){choice, name});
    struct sensor file;
    if (name && choice->count == 0 &&
        (sensor_from_file(path_join(sysroot, name).text, &file) || sensor_from_file(name, &file)))
        add_candidate(choice, &file, TIER_NONE, 0);
}

void sensor_choice_free(struct sensor_choice *choice)
{
    free(choice->candidates);
    *choice = (struct sensor_choice){0};
}

static void list_name(const struct sensor *sensor, void *context)
{
    struct sensor_names *const names = context;
    char input[sizeof sensor->chip + sizeof sensor->label], entry[sizeof input + 2];
    name_input(sensor, input, sizeof input);
    text_format(entry, sizeof entry, " %s,", names->with_inputs ? input : sensor->chip);
    if (strstr(names->text, entry))
        return;
    if (strlen(names->text) + strlen(entry) < sizeof names->text)
        text_append(names->text, sizeof names->text, "%s", entry);
    else
        names->cut = true;
}

void sensor_choice_explain(const char *sysroot, const char *name, struct error *error)
{
    struct sensor_names names = {.with_inputs = true};
    sensor_each(sysroot, list_name, &names);
    if (names.cut) {
        names = (struct sensor_names){.with_inputs = false};
        sensor_each(sysroot, list_name, &names);
    }
    if (names.text[0])
        error_format(error, "unknown sensor '%.56s'; choose from%s%s or give a file's path", name,
                     names.text, names.cut ? " ..." : "");
    else
        error_format(error, "unknown sensor '%.200s', and this machine has none: drop --sensor",
                     name);
}
