#include "features/machine/roof_map.h"

#include <string.h>

#include "base/text.h"
#include "report/axes.h"
#include "report/remarks.h"

static bool can_be_plotted(const struct variant_result *row)
{
    return !row->failed && row->roof.bound != BOUND_UNKNOWN && isnormal(row->gflops) &&
           isnormal(row->roof.intensity) && isnormal(row->roof.peak_gflops) &&
           isnormal(row->roof.peak_gbps);
}

static unsigned differing_axes(const struct roof_point *point, const struct roof_point *other)
{
    return axes_differing(point->workload, &point->problem, other->workload, &other->problem);
}

static void make_room(struct roof_map *map, const struct roof_point *points, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++)
        if (differing_axes(&map->points[i], points))
            map->points[kept++] = map->points[i];
    const size_t dropped = kept + count > ROOF_POINTS ? kept + count - ROOF_POINTS : 0;
    map->count = kept - dropped;
    memmove(map->points, map->points + dropped, map->count * sizeof *points);
}

void roof_map_update(struct roof_map *map, const struct case_result *result)
{
    struct roof_point points[MAX_VARIANTS];
    size_t count = 0;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!can_be_plotted(row))
            continue;
        points[count] = (struct roof_point){
            .workload = result->workload,
            .problem = result->problem,
            .row = i,
            .is_primary = i == primary_row(result),
            .is_narrow = row->facts.narrow_flops > 0,
            .gflops = row->gflops,
            .roof = row->roof,
        };
        text_copy(points[count++].name, VARIANT_NAME_SIZE, row->variant.name);
    }
    if (count == 0)
        return;
    make_room(map, points, count);
    memcpy(map->points + map->count, points, count * sizeof *points);
    map->newest = map->count;
    map->count += count;
}

bool roof_map_shows(const struct roof_map *map, const struct roof_point *point)
{
    const struct roof_point *const newest = &map->points[map->newest];
    const bool is_cpu = point->workload->device == DEVICE_CPU;
    return point->workload->device == newest->workload->device &&
           (is_cpu ? point->problem.threads == newest->problem.threads
                   : point->problem.dtype == newest->problem.dtype);
}

static void raise_slope(struct roof_lines *lines, const struct roof *roof)
{
    size_t i = 0;
    while (i < lines->slope_count && strcmp(lines->slopes[i].level, roof->level) != 0)
        i++;
    lines->slope_count += i == lines->slope_count;
    lines->slopes[i] =
        (struct roof_slope){roof->level, fmax(lines->slopes[i].gbps, roof->peak_gbps)};
}

struct roof_lines roof_map_lines(const struct roof_map *map)
{
    struct roof_lines lines = {0};
    for (const struct roof_point *point = map->points; point < map->points + map->count; point++) {
        if (!roof_map_shows(map, point))
            continue;
        double *const peak = point->is_narrow ? &lines.narrow_gflops : &lines.float_gflops;
        *peak = fmax(*peak, point->roof.peak_gflops);
        raise_slope(&lines, &point->roof);
    }
    return lines;
}

struct case_title roof_map_difference(const struct roof_map *map, const struct roof_point *point)
{
    return axes_describe(differing_axes(point, &map->points[map->newest]), point->workload,
                         &point->problem);
}
