#include "cli/outputs.h"

#include <stdio.h>

#include "report/remarks.h"

bool outputs_take_standard(const struct options *options)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        if (options->exports[format] && exporter_path_is_standard(options->exports[format]))
            return true;
    return false;
}

bool outputs_close(struct exporter *const *exporters, struct error *error)
{
    bool closed = true;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        closed &= !exporters[format] || exporter_close(exporters[format], error);
    return closed;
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
    struct device_facts relevant = *facts;
    if (plan && !plan_uses_blas(plan))
        relevant.blas[0] = relevant.blas_core[0] = relevant.weak_baseline[0] = '\0';
    if (relevant.weak_baseline[0])
        fprintf(stderr, "loraprof: warning (weak_baseline): %s\n", relevant.weak_baseline);
    return relevant;
}
