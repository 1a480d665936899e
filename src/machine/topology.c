#include "machine/topology.h"

#include <hwloc.h>
#include <stdlib.h>

#include "base/text.h"

struct candidate {
    struct topology_cpu cpu;
    unsigned sibling; /* among the CPUs of its core */
    int kind;         /* higher is faster */
};

/* High numbers first, since CPU 0 takes most interrupts. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *const a = left, *const b = right;
    if (a->sibling != b->sibling)
        return a->sibling < b->sibling ? -1 : 1;
    return a->kind != b->kind ? b->kind - a->kind : b->cpu.number - a->cpu.number;
}

static int llc_of(hwloc_obj_t part)
{
    int index = 0;
    for (; part; part = part->parent)
        if (hwloc_obj_type_is_dcache(part->type))
            index = (int)part->logical_index;
    return index;
}

static void list_cpus(hwloc_topology_t machine, struct topology *topology)
{
    struct candidate candidates[CPU_SETSIZE];
    size_t count = 0;
    for (hwloc_obj_t cpu = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, 0); cpu;
         cpu = cpu->next_cousin) {
        if (cpu->os_index >= CPU_SETSIZE)
            continue;
        const bool has_core = cpu->parent->type == HWLOC_OBJ_CORE;
        candidates[count++] = (struct candidate){
            .cpu = {(int)cpu->os_index, (int)(has_core ? cpu->parent : cpu)->logical_index,
                    llc_of(cpu)},
            .sibling = has_core ? cpu->sibling_rank : 0,
            .kind = hwloc_cpukinds_get_by_cpuset(machine, cpu->cpuset, 0),
        };
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t i = 0; i < count; i++)
        topology->cpus[i] = candidates[i].cpu;
    topology->cpu_count = count;
}

static void describe_first_cpu(hwloc_topology_t machine, struct topology *topology)
{
    for (hwloc_obj_t part =
             hwloc_get_pu_obj_by_os_index(machine, (unsigned)topology->cpus[0].number);
         part; part = part->parent) {
        const char *const model = hwloc_obj_get_info_by_name(part, "CPUModel");
        if (model) {
            char name[sizeof topology->processor];
            text_copy(name, sizeof name, model);
            text_sanitize(name);
            text_copy(topology->processor, sizeof topology->processor, text_trim(name));
        }
        if (!hwloc_obj_type_is_dcache(part->type))
            continue;
        topology->cache_bytes = part->attr->cache.size;
        if (part->attr->cache.depth <= CACHE_LEVELS)
            topology->level_bytes[part->attr->cache.depth - 1] = part->attr->cache.size;
    }
}

static void keep_allowed_cpus(hwloc_topology_t machine)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (allowed && hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(machine, allowed, 0);
    hwloc_bitmap_free(allowed);
}

bool topology_read(struct topology *topology, struct error *error)
{
    /* hwloc's plugins find only I/O devices, and are slow to load. */
    setenv("HWLOC_PLUGINS_PATH", "", false);
    *topology = (struct topology){0};
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) == 0) {
        if (hwloc_topology_load(machine) == 0) {
            keep_allowed_cpus(machine);
            list_cpus(machine, topology);
            describe_first_cpu(machine, topology);
        }
        hwloc_topology_destroy(machine);
    }
    return topology->cpu_count > 0 ||
           FAIL(error, "hwloc finds no CPU: mount /sys, and unset any HWLOC_ variables");
}

size_t topology_llc_count(const struct topology *topology, size_t cpus)
{
    size_t count = 0;
    for (size_t place = 0; place < cpus; place++) {
        size_t first = 0;
        while (topology->cpus[first].llc != topology->cpus[place].llc)
            first++;
        count += first == place;
    }
    return count;
}

cpu_set_t topology_cpu_set(const struct topology *topology, size_t place)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)topology->cpus[place].number, &set);
    return set;
}

bool topology_pin(const struct topology *topology, size_t place)
{
    const cpu_set_t set = topology_cpu_set(topology, place);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

static bool shares_a_core(const struct topology *topology, size_t place, size_t taken)
{
    for (size_t other = 0; other < taken; other++)
        if (topology->cpus[other].core == topology->cpus[place].core)
            return true;
    return false;
}

void topology_avoid_cpus(const struct topology *topology, size_t taken)
{
    cpu_set_t free_cores, free_cpus;
    CPU_ZERO(&free_cores);
    CPU_ZERO(&free_cpus);
    for (size_t place = taken; place < topology->cpu_count; place++) {
        CPU_SET((size_t)topology->cpus[place].number, &free_cpus);
        if (!shares_a_core(topology, place, taken))
            CPU_SET((size_t)topology->cpus[place].number, &free_cores);
    }
    /* An empty set is refused, which leaves the thread where it is. */
    sched_setaffinity(0, sizeof free_cpus, CPU_COUNT(&free_cores) ? &free_cores : &free_cpus);
}
