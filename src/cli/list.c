#include <stdio.h>

#include "cli/commands.h"
#include "tui/theme_files.h"

static const char *remark_on(const struct workload *workload,
                             const struct implementation *implementation)
{
    if (implementation == workload->implementations)
        return " (the baseline)";
    if (implementation->kind != IMPL_ONE_ISA)
        return "";
    return loraprof_isa_supported(implementation->isa) ? " (on request)" : " (not on this CPU)";
}

static void list_workload(const struct workload *workload)
{
    printf("\n  %-12s%s\n", workload->name, workload->summary);
    for (size_t i = 0; i < workload->implementation_count; i++) {
        const struct implementation *const implementation = &workload->implementations[i];
        if (implementation->kind == IMPL_PROBE)
            continue;
        printf("    %-12s%s%s", implementation->name, implementation->summary,
               remark_on(workload, implementation));
        if (implementation->alias)
            printf(" (also called %s)", implementation->alias);
        putchar('\n');
    }
}

static void list_themes(void)
{
    char names[MAX_THEMES][THEME_NAME_SIZE];
    const size_t count = theme_names(names, MAX_THEMES);
    puts("\nThemes (--theme):");
    for (size_t i = 0; i < count; i++)
        printf("  %s\n", names[i]);
}

enum status command_list(const struct options *options)
{
    const enum device device = options->plan.device;
    printf("Workloads (--workload) on %s, and their implementations (--impl):\n",
           device_names[device]);
    for (size_t i = 0; i < catalog_count(device); i++)
        list_workload(catalog_at(device, i));
    list_themes();
    return STATUS_DONE;
}
