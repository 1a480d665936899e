/* What a load has measured so far, as plain data. Whatever is not known is NaN. */
#ifndef FEATURES_LOAD_LOAD_RESULT_H
#define FEATURES_LOAD_LOAD_RESULT_H

#include <time.h>

#include "decoder/quality.h"
#include "features/load/load_spec.h"
#include "machine/conditions.h"
#include "machine/sensor_snapshot.h"
#include "stats/histogram.h"

struct generator;

/* In nanoseconds. */
struct load_latency {
    uint64_t samples;
    double p50, p99, p999, max;
};

struct load_kv {
    double allocated_bytes, used_bytes;
    double fragmentation; /* 1 - used / allocated */
};

/* Of one side. The latencies leave out a convoy's long requests; all else counts them. */
struct load_row {
    size_t adapters, adapters_used;
    size_t requests, failed, tokens; /* finished; ended in an error; generated */
    double duration_ns, tokens_per_s;

    struct load_latency first_token, last_token; /* from the due time */
    struct load_latency inter_token;
    double inter_token_mean_ns, inter_token_stddev_ns;
    struct histogram_digest inter_token_digest;
    double worst_wait_ns;
    struct estimate overhead; /* in inter-token latency, relative to no adapter */
    uint64_t rounds;          /* paired rounds behind the overhead */

    size_t queued; /* now */
    double joules_per_token, watts, battery_hours;

    /* From the target, if it knows them. */
    double step_rows; /* now */
    double peak_batch, kv_waits;
    struct load_kv kv, peak_kv;
    double bandwidth_share; /* the time to read a step's weights, over the median inter-token
                               latency */
    double memory_bytes;    /* its weights, adapters and KV pool */
};

enum load_phase { LOAD_QUALITY, LOAD_PREPARING, LOAD_SERVING, LOAD_ENDED };
enum load_stop { LOAD_RUNNING, LOAD_DONE, LOAD_INTERRUPTED, LOAD_ERROR, LOAD_STOP_COUNT };

extern const char *const load_stop_names[LOAD_STOP_COUNT];

struct load_result {
    struct load_spec spec;
    enum load_phase phase;
    enum load_stop stop;
    struct error error; /* with LOAD_ERROR */
    time_t started;
    double fraction; /* of the phase */
    double left_ns;  /* of serving: an estimate */

    enum energy_source energy_source;
    double battery_wh;            /* the capacity of the battery that powers the machine */
    struct conditions conditions; /* its resident bytes cover all the sides */
    struct load_row rows[MAX_SIDES];

    /* From the target, if it knows them. */
    bool is_pinned;
    int64_t busy_ns;   /* that the load's thread computed for; else 0 */
    double startup_ns; /* until the first request, without --quality's time */
    double weight_bytes, adapter_bytes,
        kv_pool_bytes; /* the last two: of one adapter, and one pool */
    double peak_gbps;
    struct quality quality;
};

/* As it is before anything is measured. */
void load_result_init(struct load_result *result, const struct load_spec *spec);

/* Takes the generator's figures, and then its target's. */
void load_result_update(struct load_result *result, const struct generator *generator);

void load_result_end(struct load_result *result, enum load_stop stop);
void load_result_fail(struct load_result *result, const struct error *error);

/* Whether any token was served. */
bool load_result_has_tokens(const struct load_result *result);

#endif
