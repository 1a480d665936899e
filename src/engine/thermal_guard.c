#include "engine/thermal_guard.h"

bool guard_update(struct cooling *cooling, const struct guard_rules *rules, double celsius,
                  int64_t now_ns)
{
    const bool is_hot = rules->patience_ns > 0 && celsius > rules->pause_c;
    cooling->celsius = celsius;
    cooling->has_timed_out &= celsius >= rules->resume_c;
    cooling->gave_up |= cooling->has_timed_out && is_hot;
    if (!cooling->is_on) {
        cooling->is_on = is_hot && !cooling->has_timed_out;
        cooling->pauses += cooling->is_on;
        cooling->since_ns = now_ns;
        cooling->left_ns = rules->patience_ns;
        return cooling->is_on;
    }
    const int64_t left_ns = cooling->since_ns + rules->patience_ns - now_ns;
    cooling->total_ns += cooling->left_ns - left_ns;
    cooling->left_ns = left_ns;
    /* A sensor that has vanished cannot be waited for. */
    const bool is_warm = celsius >= rules->resume_c;
    cooling->has_timed_out = is_warm && left_ns <= 0;
    cooling->gave_up |= cooling->has_timed_out;
    cooling->is_on = is_warm && left_ns > 0;
    return cooling->is_on;
}
