#include <stdio.h>

#include "base/units.h"
#include "cli/commands.h"
#include "model/preset.h"
#include "tui/theme/theme.h"

static void list_workload(const struct workload *workload)
{
    printf("\n  %-14s%s\n", workload->name, workload->summary);
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++) {
        const struct implementation *const implementation = rows.at[i];
        if (i > 0 && implementation->kind != IMPL_DEFAULT &&
            implementation->kind != IMPL_ON_REQUEST)
            continue;
        printf("    %-13s%s%s", implementation->name, implementation->summary,
               i == 0 ? " (the baseline)" : "");
        if (implementation->kind == IMPL_ON_REQUEST)
            printf(" (on request)");
        if (implementation->alias)
            printf(" (alias %s)", implementation->alias);
        putchar('\n');
    }
}

/* Every workload with kernels of ours has the same ones, so one list serves for all. */
static void list_instruction_sets(const struct workload *workload)
{
    const char *heading =
        "\nOn request, our kernel for a workload on one instruction set (--impl):\n";
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++) {
        const struct implementation *const implementation = rows.at[i];
        if (implementation->kind != IMPL_ONE_ISA)
            continue;
        printf("%s  %-14s%s%s\n", heading, implementation->name, implementation->summary,
               loraprof_isa_supported(implementation->isa) ? "" : " (not on this CPU)");
        heading = "";
    }
}

static void list_presets(void)
{
    puts("\nModel presets (--model):");
    for (size_t i = 0; i < preset_count; i++) {
        struct model model;
        preset_build(i, &model);
        printf("  %-15s%-11s%3zu blocks of width %4zu, %5s linear weights\n", model.name,
               model.type, model.sizes[SIZE_BLOCKS], model.sizes[SIZE_HIDDEN],
               units_count(model_weights(&model)).text);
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
    list_instruction_sets(catalog_at(device, 0));
    list_presets();
    list_themes();
    return STATUS_DONE;
}
