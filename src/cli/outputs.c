#include "cli/outputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "machine/topology.h"
#include "options/line.h"
#include "report/remarks.h"

bool outputs_take_standard(const struct options *options)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        if (options->exports[format] && exporter_path_is_standard(options->exports[format]))
            return true;
    return false;
}

bool outputs_open_printer(const struct options *options, struct printer *printer,
                          struct error *error)
{
    const bool is_taken = outputs_take_standard(options);
    *printer = printer_for_text(is_taken ? stderr : stdout);
    if (options->markdown && is_taken)
        return FAIL(error, "--markdown needs standard output: give the export a file");
    return !options->markdown || printer_open_markdown(printer, stdout, error);
}

static struct device_facts processor_alone(void)
{
    struct device_facts facts = {.processor = ""};
    struct topology topology;
    if (topology_read(&topology, &(struct error){""}))
        text_copy(facts.processor, sizeof facts.processor, topology.processor);
    return facts;
}

enum status outputs_close_printer(const struct options *options, struct printer *printer,
                                  const struct device_facts *facts, enum status status)
{
    if (status == STATUS_USAGE)
        printer_discard(printer);
    if (!printer->markdown)
        return status;
    const struct command *command = commands;
    while (command->options != options->command)
        command++;
    const struct device_facts machine = facts ? *facts : processor_alone();
    char *const typed = words_command(&options->words, command->name);
    struct error error;
    const bool is_closed = printer_close(printer, typed, &machine, &error);
    free(typed);
    return is_closed ? status : report(STATUS_FAILED, &error);
}

bool outputs_close(struct exporter *const *exporters, struct error *error)
{
    bool closed = true;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        closed &= !exporters[format] || exporter_close(exporters[format], error);
    return closed;
}

bool outputs_check_free(const struct options *options, struct error *error)
{
    for (enum export_format format = 0; !options->force && format < EXPORT_FORMAT_COUNT; format++) {
        const char *const path = options->exports[format];
        struct stat status;
        if (!path || exporter_path_is_standard(path) || stat(path, &status) != 0 ||
            !S_ISREG(status.st_mode) || status.st_size == 0)
            continue;
        struct exporter *const exporter = exporter_open(path, format, false, error);
        if (!exporter || !exporter_close(exporter, error))
            return false;
    }
    return true;
}

enum status outputs_save(const struct options *options, struct records records)
{
    struct exporter *exporters[EXPORT_FORMAT_COUNT] = {NULL};
    struct error error;
    enum status status = STATUS_DONE;
    if (!exporter_open_each(options->exports, options->force, exporters, &error))
        status = report(STATUS_USAGE, &error);
    for (enum export_format format = 0; status == STATUS_DONE && format < EXPORT_FORMAT_COUNT;
         format++)
        if (exporters[format] && !exporter_write(exporters[format], records, &error))
            status = report(STATUS_FAILED, &error);
    if (!outputs_close(exporters, &error) && status == STATUS_DONE)
        status = report(STATUS_FAILED, &error);
    return status;
}

struct device_facts outputs_announce(const struct plan *plan, const struct device_facts *facts)
{
    const struct device_facts relevant =
        plan && !plan_uses_blas(plan) ? facts_without_blas(facts) : *facts;
    if (relevant.weak_baseline[0])
        fprintf(stderr, "loraprof: warning (weak_baseline): %s\n", relevant.weak_baseline);
    return relevant;
}
