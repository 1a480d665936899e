/* The user's own server as a load's target, over HTTP. */
#ifndef FEATURES_LOAD_SERVER_TARGET_H
#define FEATURES_LOAD_SERVER_TARGET_H

#include "features/load/target.h"

/* Its key comes from the environment. A restart ends a watched load with `has_restarted`. */
extern const struct load_target server_target;

#endif
