/* Gives nodes their roles by name, and lists each process's nodes and events. */
#include "analyse/timeline/survey.h"

#include <string.h>

#include "analyse/calls.h"
#include "analyse/communication.h"
#include "base/hash.h"
#include "base/pattern.h"
#include "model/measure.h"

/* Patterns as in base/pattern.h. */
typedef struct NameRule {
    const char *pattern;
    unsigned role;
} NameRule;

static const NameRule span_rules[] = {
    {"^ProfilerStep|^" STEP_MARK "$", ROLE_STEP},
    {"^Optimizer.step#", ROLE_OPTIMIZER},
    {"^enumerate(DataLoader)#|^enumerate(DataPipe)#|^IteratorGetNext", ROLE_LOADER},
    {"^autograd::engine::evaluate_function", ROLE_BACKWARD},
    {"^aten::|^autograd::engine::", ROLE_OPERATOR}, /* they may come as NVTX ranges */
    {"^gloo:|^mpi:|^MPI_All|^MPI_Barrier|^MPI_Bcast|^MPI_Reduce|^oneccl_bindings", ROLE_COLLECTIVE},
};

/* CUDA's runtime and driver, and HIP, differ only in their prefixes. cudaFree waits for the whole
 * device before it frees. */
static const NameRule api_rules[] = {
    {"DeviceSynchronize|CtxSynchronize|ThreadSynchronize|^cudaFree$|^hipFree$", ROLE_DEVICE_SYNC},
    {"StreamSynchronize", ROLE_STREAM_SYNC},
    {"EventSynchronize", ROLE_EVENT_SYNC},
    {"Memcpy", ROLE_MEMCPY},
    {"StreamWaitEvent", ROLE_STREAM_WAIT},
    {"LaunchKernel", ROLE_LAUNCH},
};

static unsigned rules_apply(const NameRule *rules, size_t count, const char *name) {
    unsigned roles = 0;
    for (size_t i = 0; i < count; i++)
        roles |= pattern_occurs(rules[i].pattern, name) ? rules[i].role : 0;
    return roles;
}

static unsigned roles_compute(const Profile *profile, NodeId id, const char *communication) {
    const NodeKey *key = &profile->nodes.items[id].key;
    const char *name = profile_text(profile, key->name);
    if (key->kind == NODE_ROOT || key->kind == NODE_DEVICE_ANNOTATION)
        return 0;
    unsigned roles = node_is_communication(profile, id, communication) ? ROLE_COMMUNICATION : 0;
    if (key->kind == NODE_KERNEL)
        return roles ? roles | ROLE_COLLECTIVE : 0;
    if (kind_is_device_work(key->kind))
        return roles | (strstr(name, "Pageable") ? ROLE_PAGEABLE : 0);
    if (key->kind == NODE_API)
        return ROLE_API | rules_apply(api_rules, COUNT_OF(api_rules), name);
    roles |= rules_apply(span_rules, COUNT_OF(span_rules), name);
    /* Traces of PyTorch 1 give their annotations the category of operators. */
    bool annotates = roles & (ROLE_STEP | ROLE_OPTIMIZER | ROLE_LOADER);
    return roles | (key->kind == NODE_OPERATOR && !annotates ? ROLE_OPERATOR : 0);
}

/* Device work can be communication by its owner's name. */
static NameId owner_name(const Profile *profile, const NodeKey *key) {
    return kind_is_device_work(key->kind) ? profile->nodes.items[key->parent].key.name : NAME_EMPTY;
}

/* Searching names is slow, so nodes that are named alike share the result of the first. */
static bool roles_assign(LoopSurvey *survey, const char *communication) {
    const Profile *profile = survey->profile;
    Index first = {0};
    bool ok = true;
    for (NodeId id = 0; ok && id < profile->nodes.count; id++) {
        const NodeKey *key = &profile->nodes.items[id].key;
        NameId owner = owner_name(profile, key);
        uint64_t hash = hash_numbers((uint64_t)key->name << 32 | owner, key->kind);
        NodeId alike = NODE_NONE;
        INDEX_EACH (at, &first, hash) {
            const NodeKey *other = &profile->nodes.items[at].key;
            if (other->name == key->name && other->kind == key->kind &&
                owner_name(profile, other) == owner)
                alike = at;
        }
        survey->roles[id].own = alike != NODE_NONE
                                    ? survey->roles[alike].own
                                    : (uint16_t)roles_compute(profile, id, communication);
        ok = alike != NODE_NONE || index_add(&first, hash, id);
    }
    index_free(&first);
    NameId pageable = measure_find(profile, &measure_pageable); /* XLA says it apart from names */
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        const NodeKey *key = &profile->nodes.items[id].key;
        NodeRoles *roles = &survey->roles[id];
        if (key->parent != NODE_NONE)
            roles->above = survey->roles[key->parent].own | survey->roles[key->parent].above;
        if (key->kind == NODE_COPY && node_measure(&profile->nodes.items[id], pageable))
            roles->own |= ROLE_PAGEABLE;
        if (kind_is_cpu_span(key->kind))
            roles->own &= (uint16_t)~roles->above;
    }
    return ok;
}

static ProcessSurvey *process_of(const LoopSurvey *survey, NodeId node) {
    const Profile *profile = survey->profile;
    bool pooled = profile->nodes.items[node].thread == THREAD_POOL;
    return &survey->processes[pooled ? profile->processes.count : node_process(profile, node)];
}

/* The thread that marks steps outranks one that runs the optimizer, and so on down. Among equals,
 * the one with the most time under spans is taken. */
static bool steppers_choose(LoopSurvey *survey) {
    const Profile *profile = survey->profile;
    struct {
        int64_t standing, time_ns;
    } *threads = calloc(profile->threads.count + 1, sizeof *threads);
    if (!threads)
        return false;
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        if (node->thread == THREAD_POOL || node->key.kind == NODE_ROOT)
            continue;
        bool drives = survey_node_is(survey, id, ROLE_OPERATOR | ROLE_API) &&
                      !survey_node_within(survey, id, ROLE_BACKWARD | ROLE_COMMUNICATION);
        int64_t standing = survey_node_is(survey, id, ROLE_STEP)        ? 5
                           : survey_node_is(survey, id, ROLE_OPTIMIZER) ? 4
                           : survey_node_is(survey, id, ROLE_LOADER)    ? 3
                                                                        : 1 + drives;
        threads[node->thread].standing = max_i64(threads[node->thread].standing, standing);
        threads[node->thread].time_ns = add_i64(threads[node->thread].time_ns, node->self_ns);
    }
    for (uint32_t at = 0; at < profile->threads.count; at++) {
        uint32_t *best = &survey->processes[profile->threads.items[at].process].stepper;
        if (*best == THREAD_NONE || threads[at].standing > threads[*best].standing ||
            (threads[at].standing == threads[*best].standing &&
             threads[at].time_ns > threads[*best].time_ns))
            *best = at;
    }
    free(threads);
    return true;
}

static bool nodes_list(LoopSurvey *survey) {
    const Profile *profile = survey->profile;
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        ProcessSurvey *process = process_of(survey, id);
        process->roles |= survey->roles[id].own;
        process->has_device |= kind_is_device_work(node->key.kind) && node->calls;
        if (!vec_push(&process->nodes, id))
            return false;
    }
    return true;
}

static void extent_widen(ProcessSurvey *process, Interval time) {
    bool first = !process->spans.count && !process->work.count;
    Interval *extent = &process->extent;
    extent->start_ns = first ? time.start_ns : min_i64(extent->start_ns, time.start_ns);
    extent->end_ns = first ? time.end_ns : max_i64(extent->end_ns, time.end_ns);
}

static bool events_list(LoopSurvey *survey) {
    const Timeline *timeline = &survey->profile->timeline;
    bool ok = timeline_events(timeline) < UINT32_MAX;
    VEC_EACH (step, &timeline->steps)
        survey->processes[step->process].roles |= ROLE_STEP;
    for (uint32_t at = 0; ok && at < timeline->spans.count; at++) {
        ProcessSurvey *process = process_of(survey, timeline->spans.items[at].node);
        extent_widen(process, span_time(&timeline->spans.items[at]));
        ok = vec_push(&process->spans, at);
    }
    for (uint32_t at = 0; ok && at < timeline->work.count; at++) {
        ProcessSurvey *process = process_of(survey, timeline->work.items[at].node);
        extent_widen(process, work_time(&timeline->work.items[at]));
        ok = vec_push(&process->work, at);
    }
    for (uint32_t at = 0; ok && at < timeline->waits.count; at++)
        ok = vec_push(&process_of(survey, timeline->waits.items[at].node)->waits, at);
    for (uint32_t at = 0; ok && at < timeline->memory.count; at++)
        ok = vec_push(&process_of(survey, timeline->memory.items[at].node)->memory, at);
    return ok;
}

bool survey_build(LoopSurvey *survey, const Profile *profile, const char *communication) {
    *survey =
        (LoopSurvey){.profile = profile,
                     .roles = calloc(profile->nodes.count + 1, sizeof(NodeRoles)),
                     .processes = calloc(profile->processes.count + 1, sizeof(ProcessSurvey))};
    if (!survey->roles || !survey->processes)
        return false;
    for (size_t at = 0; at < profile->processes.count; at++)
        survey->processes[at].stepper = THREAD_NONE;
    survey->processes[profile->processes.count].stepper = THREAD_POOL;
    return roles_assign(survey, communication) && nodes_list(survey) && steppers_choose(survey) &&
           events_list(survey);
}

void survey_free(LoopSurvey *survey) {
    for (size_t at = 0; survey->processes && at <= survey->profile->processes.count; at++) {
        ProcessSurvey *process = &survey->processes[at];
        vec_free(&process->nodes);
        vec_free(&process->spans);
        vec_free(&process->work);
        vec_free(&process->waits);
        vec_free(&process->memory);
    }
    free(survey->roles);
    free(survey->processes);
    *survey = (LoopSurvey){0};
}
