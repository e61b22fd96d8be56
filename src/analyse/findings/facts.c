/* Picks a profile's workers, has their facts gathered, and sums their costs by name. */
#include "analyse/findings/facts.h"

#include <stdio.h>
#include <string.h>

#include "analyse/findings/gather.h"
#include "base/pattern.h"

/* How surely a process drives the work, rather than helping one that does, as a DataLoader's worker
 * processes do. */
static int process_standing(const ProcessSurvey *process) {
    if (process->roles & (ROLE_STEP | ROLE_OPTIMIZER))
        return 4;
    if (process->has_device || (process->roles & ROLE_COLLECTIVE))
        return 3;
    return process->roles & ROLE_LOADER ? 2 : (process->roles & ROLE_OPERATOR) != 0;
}

static bool cost_add(Facts *facts, const char *text, NameCost cost, int64_t time_ns) {
    NameId name = names_intern_text(&facts->names, text);
    if (name == NAME_NONE)
        return false;
    while (facts->costs.count <= name)
        if (!vec_push(&facts->costs, (NameCosts){{0}}))
            return false;
    facts->costs.items[name].ns[cost] = add_i64(facts->costs.items[name].ns[cost], time_ns);
    return true;
}

/* A collective's kernel is named best by its annotation, as in
 * nccl:all_reduce, and any other kernel by its operator. */
static NodeId kernel_namer(const LoopSurvey *survey, NodeId kernel) {
    const Node *nodes = survey->profile->nodes.items;
    NodeId owner = nodes[kernel].key.parent;
    if (!survey_node_is(survey, kernel, ROLE_COLLECTIVE))
        return survey_node_within(survey, owner, ROLE_OPERATOR) ? owner : kernel;
    return strncmp(survey_node_name(survey, owner), "nccl:", strlen("nccl:")) == 0 ? owner : kernel;
}

/* With a device, backward runs on another thread, and the span that asked for it only waits. */
static bool awaits_backward(const Gathering *gathering, NodeId id) {
    return gathering->own->has_device && (gathering->own->roles & ROLE_BACKWARD) &&
           !survey_node_within(gathering->survey, id, ROLE_OPERATOR) &&
           pattern_occurs("backward", survey_node_name(gathering->survey, id));
}

static void node_cost(const Gathering *gathering, NodeId id, NameCosts *by_name) {
    const LoopSurvey *survey = gathering->survey;
    const Node *nodes = survey->profile->nodes.items;
    NodeKind kind = nodes[id].key.kind;
    NameCost cost;
    if (survey_node_is(survey, id, ROLE_COLLECTIVE))
        cost = COST_COMMUNICATION;
    else if (kind == NODE_KERNEL)
        cost = COST_COMPUTE;
    else if (!kind_is_cpu_span(kind) || survey_node_is(survey, id, ROLE_STEP) ||
             survey_node_within(survey, id, ROLE_LOADER | ROLES_SYNC | ROLE_COMMUNICATION) ||
             awaits_backward(gathering, id))
        return;
    else
        cost = !gathering->own->has_device && survey_node_within(survey, id, ROLE_OPERATOR)
                   ? COST_COMPUTE
                   : COST_HOST;
    NameId name = nodes[kind == NODE_KERNEL ? kernel_namer(survey, id) : id].key.name;
    by_name[name].ns[cost] = add_i64(by_name[name].ns[cost], gathering->usual_ns[id]);
}

static bool costs_add(const Gathering *gathering) {
    const Profile *profile = gathering->survey->profile;
    NameCosts *by_name = calloc(names_count(&profile->names), sizeof *by_name);
    bool ok = by_name;
    for (size_t at = 0; ok && at < gathering->own->nodes.count; at++)
        node_cost(gathering, gathering->own->nodes.items[at], by_name);
    for (NameId name = 1; ok && name < names_count(&profile->names); name++)
        for (int cost = 0; ok && cost < COSTS; cost++)
            ok = by_name[name].ns[cost] <= 0 ||
                 cost_add(gathering->facts, profile_text(profile, name), (NameCost)cost,
                          by_name[name].ns[cost]);
    free(by_name);
    return ok;
}

static bool rooflines_add(Facts *facts, const Profile *profile) {
    Flops flops;
    RooflinePoints points = {0};
    bool ok =
        flops_build(&flops, profile, facts->peak) && roofline_points(&points, &flops, profile);
    VEC_EACH (point, &points) {
        char text[256];
        snprintf(text, sizeof text, "%s %s", profile_text(profile, point->name),
                 profile_text(profile, point->shapes));
        double floor_ns = point->arithmetic.floor_ns;
        if (ok && floor_ns > 0 && floor_ns < 9e18)
            ok = cost_add(facts, text, COST_ROOFLINE, point->time_ns) &&
                 cost_add(facts, text, COST_FLOOR, (int64_t)floor_ns);
    }
    vec_free(&points);
    flops_free(&flops);
    return ok;
}

/* The name of the node with the role that took longest. */
static NameId costliest_with(const Gathering *gathering, unsigned role) {
    const Node *nodes = gathering->survey->profile->nodes.items;
    NodeId most = NODE_NONE;
    VEC_EACH (id, &gathering->own->nodes)
        if (survey_node_is(gathering->survey, *id, role) &&
            (most == NODE_NONE || nodes[*id].total_ns > nodes[most].total_ns))
            most = *id;
    return most == NODE_NONE ? NAME_EMPTY
                             : names_intern_text(&gathering->facts->names,
                                                 survey_node_name(gathering->survey, most));
}

NameId staller_name(Facts *facts, const LoopSurvey *survey, NodeId call) {
    const Node *nodes = survey->profile->nodes.items;
    NodeId named = call;
    for (NodeId id = call; survey_node_within(survey, id, ROLE_OPERATOR);
         id = nodes[id].key.parent) {
        const char *name = survey_node_name(survey, id);
        if (nodes[id].key.kind != NODE_OPERATOR)
            continue;
        named = id;
        if (strncmp(name, "aten::_", strlen("aten::_")) != 0 && strcmp(name, "aten::copy_") != 0)
            break;
    }
    return names_intern_text(&facts->names, survey_node_name(survey, named));
}

static bool worker_add(Facts *facts, const LoopSurvey *survey, uint32_t process,
                       const StepTimes *marked, int64_t *usual_ns) {
    const Profile *profile = survey->profile;
    const ProcessSurvey *own = &survey->processes[process];
    /* The pool stands for all processes, as if they had run one after the other. */
    static const Process pool = {.rank = RANK_NONE};
    const Process *whose =
        process < profile->processes.count ? &profile->processes.items[process] : &pool;
    Gathering gathering = {
        .facts = facts, .survey = survey, .own = own, .process = process, .usual_ns = usual_ns};
    Worker *worker = &gathering.worker;
    *worker = (Worker){.rank = whose->rank,
                       .has_device = own->has_device,
                       .has_operators = own->roles & ROLE_OPERATOR,
                       .loader = costliest_with(&gathering, ROLE_LOADER),
                       .pageable_copy = costliest_with(&gathering, ROLE_PAGEABLE),
                       .slow.number = -1};
    for (int space = 0; space < MEMORY_SPACES; space++)
        worker->growth[space].peak_bytes = whose->memory[space].peak_bytes;
    /* A timeline that was cut short lacks work that was still to finish, and all later steps. */
    bool has_events = profile->timeline.kept && (own->spans.count || own->work.count) &&
                      !profile_has_warning(profile, "timeline_cap");
    bool ok = has_events ? steps_choose(&gathering, marked) && gather_from_events(&gathering)
                         : gather_from_trees(&gathering);
    if (ok && worker->ns[WORKER_TIME] > 0) {
        worker->position = whose == &pool
                               ? UINT32_MAX
                               : ranks_add(&facts->ranks, survey, process, &gathering.steps, false);
        ok = (worker->position != UINT32_MAX || whose == &pool) && worker->loader != NAME_NONE &&
             worker->pageable_copy != NAME_NONE && worker->staller != NAME_NONE &&
             worker->slow.cause.name != NAME_NONE && costs_add(&gathering) &&
             vec_push(&facts->workers, *worker);
    }
    vec_free(&gathering.steps);
    return ok;
}

bool facts_add(Facts *facts, const Profile *profile) {
    LoopSurvey survey;
    StepTimes marked = {0};
    int64_t *usual_ns = calloc(profile->nodes.count + 1, sizeof *usual_ns);
    bool ok = survey_build(&survey, profile, facts->communication) && usual_ns &&
              steps_build(&marked, profile);
    int highest = 1;
    for (size_t at = 0; ok && at <= profile->processes.count; at++)
        highest = (int)max_i64(highest, process_standing(&survey.processes[at]));
    for (uint32_t at = 0; ok && at <= profile->processes.count; at++)
        ok = process_standing(&survey.processes[at]) < highest ||
             worker_add(facts, &survey, at, &marked, usual_ns);
    free(usual_ns);
    facts->has_pool |= ok && process_standing(&survey.processes[profile->processes.count]);
    vec_free(&marked);
    survey_free(&survey);
    facts->counters_replayed |= profile->counters_replayed;
    return ok && rooflines_add(facts, profile) && gather_from_samples(facts, profile);
}

void facts_free(Facts *facts) {
    names_free(&facts->names);
    vec_free(&facts->workers);
    vec_free(&facts->costs);
    ranks_free(&facts->ranks);
}

int64_t facts_mean_ns(const Facts *facts, int figure) {
    Int128 sum_ns = 0;
    VEC_EACH (worker, &facts->workers)
        sum_ns += worker->ns[figure];
    return facts->workers.count ? (int64_t)(sum_ns / (Int128)facts->workers.count) : 0;
}

const Worker *facts_most(const Facts *facts, int figure) {
    const Worker *most = NULL;
    VEC_EACH (worker, &facts->workers)
        most = !most || worker->ns[figure] > most->ns[figure] ? worker : most;
    return most;
}

void top_names_offer(NameTime top[TOP_NAMES], NameTime offer) {
    for (int at = 0; at < TOP_NAMES; at++) {
        if (offer.time_ns > top[at].time_ns) {
            NameTime displaced = top[at];
            top[at] = offer;
            offer = displaced;
        }
    }
}

int64_t facts_top(const Facts *facts, NameCost cost, NameTime top[TOP_NAMES]) {
    int64_t sum_ns = 0;
    memset(top, 0, TOP_NAMES * sizeof *top);
    for (NameId name = 0; name < facts->costs.count; name++) {
        sum_ns = add_i64(sum_ns, facts->costs.items[name].ns[cost]);
        top_names_offer(top, (NameTime){name, facts->costs.items[name].ns[cost]});
    }
    return sum_ns;
}
