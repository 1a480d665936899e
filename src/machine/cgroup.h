/* The cgroups that hold this process, in either version. */
#ifndef MACHINE_CGROUP_H
#define MACHINE_CGROUP_H

enum cgroup_version { CGROUP_V1, CGROUP_V2 };

typedef void cgroup_visitor(const char *folder, enum cgroup_version version, void *context);

/* Visits this process's cgroups that a controller may limit, each followed by its ancestors. */
void cgroup_each(const char *sysroot, const char *controller, cgroup_visitor *visit, void *context);

#endif
