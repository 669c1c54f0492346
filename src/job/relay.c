#include "job/relay.h"

#include "base/memory.h"

#include <errno.h>

static int64_t position_of(const sgm_relay *relay, int64_t index)
{
    return sgm_min(relay->range.begin + index * relay->shape.samples, relay->range.end);
}

static sgm_view block_at(const sgm_relay *relay, int64_t index)
{
    sgm_view shape = relay->shape;
    shape.samples = position_of(relay, index + 1) - position_of(relay, index);
    return sgm_view_packed(&shape, relay->layout, relay->memory[index % SGM_RELAY_BLOCKS]);
}

/* Waits until one side may have its next block; false if the relay was stopped. */
static bool wait_for_turn(sgm_relay *relay, const int64_t *own, const int64_t *other, bool fills)
{
    pthread_mutex_lock(&relay->lock);
    while (!relay->stopped && *own >= *other + (fills ? SGM_RELAY_BLOCKS : 0))
        pthread_cond_wait(&relay->changed, &relay->lock);
    const bool goes_on = !relay->stopped;
    pthread_mutex_unlock(&relay->lock);
    return goes_on;
}

static void announce(sgm_relay *relay, int64_t *done, bool stops)
{
    pthread_mutex_lock(&relay->lock);
    ++*done;
    relay->stopped |= stops;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
}

static void *serve(void *argument)
{
    sgm_relay *relay = argument;
    for (int64_t index = 0; index < relay->count; index++) {
        if (!wait_for_turn(relay, &relay->by_thread, &relay->by_caller, !relay->writes))
            break;
        const sgm_view block = block_at(relay, index);
        const sgm_array array = sgm_view_array(&block);
        const sgm_status status = relay->transfer(relay->file, position_of(relay, index), &array);
        if (status != SGM_OK)
            sgm_outcome_keep(&relay->outcome, status);
        announce(relay, &relay->by_thread, status != SGM_OK);
    }
    return NULL;
}

sgm_status sgm_relay_start(sgm_relay *relay)
{
    const int64_t length = sgm_range_size(relay->range);
    relay->shape.samples = sgm_clamp(length, 1, relay->shape.samples);
    relay->count = sgm_divide_up(length, relay->shape.samples);
    for (int i = 0; i < sgm_min(relay->count, SGM_RELAY_BLOCKS); i++) {
        relay->memory[i] = sgm_allocate_samples(sgm_view_bytes(&relay->shape), 1);
        if (!relay->memory[i])
            return SGM_ERROR_MEMORY;
    }
    relay->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    relay->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    errno = pthread_create(&relay->thread, NULL, serve, relay);
    relay->running = errno == 0;
    if (relay->running)
        return SGM_OK;
    sgm_set_system_error("could not start a thread for the file");
    return SGM_ERROR_MEMORY;
}

sgm_status sgm_relay_take(sgm_relay *relay, sgm_view *block)
{
    *block = block_at(relay, relay->by_caller);
    if (wait_for_turn(relay, &relay->by_caller, &relay->by_thread, relay->writes))
        return SGM_OK;
    return sgm_outcome_repeat(&relay->outcome);
}

void sgm_relay_pass(sgm_relay *relay)
{
    announce(relay, &relay->by_caller, false);
}

sgm_status sgm_relay_stop(sgm_relay *relay, sgm_status status)
{
    if (relay->running) {
        if (status != SGM_OK)
            announce(relay, &relay->by_caller, true);
        pthread_join(relay->thread, NULL);
        pthread_cond_destroy(&relay->changed);
        pthread_mutex_destroy(&relay->lock);
    }
    for (int i = 0; i < SGM_RELAY_BLOCKS; i++)
        free(relay->memory[i]);
    return status != SGM_OK ? status : sgm_outcome_repeat(&relay->outcome);
}
