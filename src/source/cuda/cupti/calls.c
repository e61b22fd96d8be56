/* Asks CUPTI for the functions' names, and enables their callbacks one by one. */
#include "source/cuda/cupti/calls.h"

Call calls[2][CALL_IDS];
atomic_bool calls_work_seen[2][CALL_GRAPH + 1];

static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_RUNTIME_API,
                                               CUPTI_CB_DOMAIN_DRIVER_API};
static bool switched_on;

static bool domain_start(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, bool is_driver,
                         Error *error) {
    bool any = false;
    error_format(error, "CUPTI names none of CUDA's functions");
    for (CUpti_CallbackId id = 1; id < CALL_IDS; id++) {
        Call *call = &calls[is_driver][id];
        const char *name = NULL;
        if (!*call->name &&
            nvidia->cupti.cuptiGetCallbackName(domains[is_driver], id, &name) == CUPTI_SUCCESS &&
            name)
            call->role = call_classify(name, call->name);
        /* CUPTI may refuse functions that it names but no longer serves. */
        if (call->role != CALL_IGNORED)
            any |= CUPTI_TRY(nvidia, error, cuptiEnableCallback, 1, subscriber, domains[is_driver],
                             id);
    }
    return any;
}

bool calls_start(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, Error *error) {
    switched_on = true;
    return domain_start(nvidia, subscriber, true, error) &&
           domain_start(nvidia, subscriber, false, error);
}

/* The first launch of each kind must be heard, traced or not: see first_work in api.h. */
static bool role_must_be_heard(CallRole role, bool is_driver) {
    return role >= CALL_MEMORY || (role_gives_work(role) && !calls_work_seen[is_driver][role]);
}

void calls_switch(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, bool on) {
    if (on == switched_on)
        return;
    switched_on = on;
    for (size_t is_driver = 0; is_driver < COUNT_OF(domains); is_driver++) {
        for (CUpti_CallbackId id = 1; id < CALL_IDS; id++) {
            CallRole role = calls[is_driver][id].role;
            if (role != CALL_IGNORED && !role_must_be_heard(role, is_driver))
                nvidia->cupti.cuptiEnableCallback(on, subscriber, domains[is_driver], id);
        }
    }
}
