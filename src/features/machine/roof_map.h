/* The points of the roofline chart: one for each row of each recent case. */
#ifndef FEATURES_MACHINE_ROOF_MAP_H
#define FEATURES_MACHINE_ROOF_MAP_H

#include "machine/topology.h"
#include "report/remarks.h"

enum { ROOF_POINTS = 512, ROOF_SLOPES = CACHE_LEVELS + 1 };

struct roof_point {
    const struct workload *workload;
    struct problem problem;
    size_t row;
    char name[VARIANT_NAME_SIZE];
    bool is_primary, is_narrow;
    double gflops;
    struct roof roof;
};

/* Oldest first. The oldest are dropped when it is full. Zeroed means empty. */
struct roof_map {
    size_t count;
    size_t newest; /* the first point of the newest case */
    struct roof_point points[ROOF_POINTS];
};

/* Replaces any earlier points of the same case. Rows without a roofline yet are ignored. */
void roof_map_update(struct roof_map *map, const struct case_result *result);

/* The chart shows only points with the newest case's device, and its threads or GPU number type. */
bool roof_map_shows(const struct roof_map *map, const struct roof_point *point);

/* The highest ceilings that were measured for any point shown. */
struct roof_lines {
    double float_gflops, narrow_gflops; /* 0 where no row used that arithmetic */
    size_t slope_count;
    struct roof_slope {
        const char *level;
        double gbps;
    } slopes[ROOF_SLOPES];
};

struct roof_lines roof_map_lines(const struct roof_map *map);

/* How the point's case differs from the newest, as "rank 8, bf16". */
struct case_title roof_map_difference(const struct roof_map *map, const struct roof_point *point);

#endif
