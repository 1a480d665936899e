/* What a load has measured so far, as plain data. Whatever is not known is NaN. */
#ifndef FEATURES_LOAD_LOAD_RESULT_H
#define FEATURES_LOAD_LOAD_RESULT_H

#include <time.h>

#include "decoder/quality.h"
#include "features/load/load_spec.h"
#include "machine/conditions.h"
#include "machine/sensor_snapshot.h"

/* In nanoseconds. */
struct load_latency {
    uint64_t samples;
    double p50, p99, p999, max;
};

struct load_kv {
    double allocated_bytes, used_bytes;
    double fragmentation; /* 1 - used / allocated */
};

/* Of one server. The latencies leave out a convoy's long requests; all else counts them. */
struct load_row {
    size_t adapters, adapters_used;
    size_t requests, prompt_tokens, tokens; /* finished, read and generated */
    double duration_ns, tokens_per_s;

    struct load_latency first_token, last_token; /* from the due time */
    struct load_latency inter_token;
    double inter_token_mean_ns, inter_token_stddev_ns;
    struct histogram_digest inter_token_digest;
    double worst_wait_ns;
    struct estimate overhead; /* in inter-token latency, over that with no adapter */
    uint64_t rounds;          /* that it comes from */

    size_t queued, running, step_rows; /* now */
    size_t peak_running, waits_for_pages;
    struct load_kv kv, peak_kv;

    double step_bytes;      /* of weights, that a step reads at least */
    double bandwidth_share; /* the time to read them, over the median inter-token latency */
    double memory_bytes;    /* its weights, adapters and KV pool */
    double joules_per_token, watts, battery_hours;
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

    bool is_pinned;
    double startup_ns; /* until the first request, without --quality's time */
    double weight_bytes, adapter_bytes, kv_pool_bytes; /* of one adapter, and of one pool */
    double peak_gbps;
    enum energy_source energy_source;
    double battery_wh;            /* of a full one that powers the machine */
    struct conditions conditions; /* its resident bytes are those of all the servers */
    struct quality quality;
    struct load_row rows[MAX_SERVERS];
};

/* As it is before anything is measured. */
void load_result_init(struct load_result *result, const struct load_spec *spec);

/* Fills the rows in, from the round robin and the result's peak_gbps. */
void load_result_take(struct load_result *result, const struct round_robin *round_robin);

/* Whether a server has decoded faster than peak_gbps allows, which is then too low. */
bool load_result_beats_peak(const struct load_result *result);

void load_result_end(struct load_result *result, enum load_stop stop);
void load_result_fail(struct load_result *result, const struct error *error);

/* Whether any token was served. */
bool load_result_has_tokens(const struct load_result *result);

#endif
