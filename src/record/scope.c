/* The public scope functions, and every case of a begin or an end that is not the usual one. */
#include "record/scope.h"

#include <stdio.h>

#include "record/cost.h"
#include "record/events.h"
#include "record/hooks.h"
#include "record/overlap.h"

static bool style_has_token(Style style) {
    return style <= STYLE_API;
}

static bool closer_is_token(uint64_t closer) {
    return closer >> 32 && !(closer >> 63);
}

static bool scope_is_skipped(uint64_t skipped, uint64_t closer) {
    return !closer_is_token(closer) && skips_of(skipped, closer_style(closer));
}

void scope_skip(Style style) {
    SpoolNode *current = thread_state.current;
    if (style_has_token(style))
        return;
    if (thread_state.tree) {
        current->skipped += skip_unit(style);
        current->guard = GUARD_NONE;
    } else {
        thread_state.unrecorded += skip_unit(style);
    }
}

static SpoolNode *scope_node(uint64_t *site, const char *text, Style style) {
    SpoolNode *current = thread_state.current;
    if (!current->overflow)
        return tree_child(current, style, tree_label(current->tree, text, site), NULL);
    /* Its time is already running in the overflow row, which is the bottom of its branch. */
    cpu_add(&current->folded_calls, 1);
    return NULL;
}

/* The hooks are called through pointers, as a program calls a shared library. */
static void rehearse_by_site(const Rehearsal *rehearsal) {
    sctab_token (*volatile begin)(sctab_site *, const char *) = sctab_scope_begin;
    void (*volatile end)(sctab_token) = sctab_scope_end;
    end(begin(&(sctab_site){rehearsal->key}, rehearsal->subject));
}

static void rehearse_by_name(const Rehearsal *rehearsal) {
    void (*volatile begin)(const char *) = sctab_begin;
    void (*volatile end)(void) = sctab_end;
    begin(rehearsal->subject);
    end();
}

/* A scope with a token is found by its call site. Others have their names hashed each time, and the
 * first name stands for all. */
static NOINLINE void style_rehearse(Style style, const char *text, uintptr_t epoch) {
    uint64_t hash = label_hash(text, strlen(text));
    bool by_site = style_has_token(style);
    cost_rehearse(&(Rehearsal){style, node_key(hash, by_site ? STYLE_BLOCK : STYLE_PAIR),
                               by_site ? rehearse_by_site : rehearse_by_name, text},
                  epoch);
}

NOINLINE uint64_t scope_begin_slow(uint64_t *site, const char *text, Style style) {
    uintptr_t epoch;
    RecorderEntry entry = thread_enter(true, &epoch);
    if (entry == ENTRY_REFUSED) {
        thread_refused();
        return 0;
    }
    if (entry == ENTRY_RECORDING && text && cost_is_wanted(style, epoch))
        style_rehearse(style, text, epoch);
    SpoolNode *node = entry == ENTRY_RECORDING ? scope_node(site, text, style) : NULL;
    if (node) {
        thread_state.current = node;
        STORE(node->start, recording_ticks(node->tree->recording));
    } else {
        scope_skip(style);
    }
    uint64_t closer = node ? node->closer : 0;
    thread_leave(epoch);
    return closer;
}

/* The open scope that `closer` ends, or the one inside which its unrecorded scope began. */
static SpoolNode *scope_search(uint64_t closer) {
    bool counted = !closer_is_token(closer);
    for (SpoolNode *node = thread_state.current; node; node = node->parent) {
        bool stands_for_any = counted && node->overflow && node->style == closer_style(closer);
        if (scope_is_skipped(node->skipped, closer) || node->closer == closer || stands_for_any)
            return node;
    }
    return NULL;
}

/* The node that a call has been carried to (see overlap.h), or else the one where it began. */
static SpoolNode *call_follow(SpoolNode *begun_in, uint64_t token) {
    for (SpoolNode *node = &begun_in->tree->root; node && ACQUIRE(begun_in->shift);
         node = ACQUIRE(node->next))
        if (LOAD(node->start) && LOAD(node->closer) == token)
            return node;
    return begun_in;
}

/* A token whose scope is not open on this thread. */
static void token_end_elsewhere(const Recording *recording, uint64_t token) {
    SpoolNode *node = recording_place(recording, token);
    if (!node || (uintptr_t)node % _Alignof(SpoolNode) || node->closer != token)
        return;
    bool foreign = node->tree != thread_state.tree;
    SpoolIncident *incident =
        &recording->spool->incidents[foreign ? INCIDENT_FOREIGN_END : INCIDENT_LATE_END];
    if (!style_is_framework(node->style) && !FETCH_ADD(incident->count, 1))
        PUBLISH(incident->first, node->name);
    /* Only its own thread may change a tree, so that one is asked to. */
    if (foreign && !LOAD(node->start))
        node = call_follow(node, token);
    if (foreign && LOAD(node->start)) {
        STORE(node->foreign_end, recording_ticks(recording));
        FETCH_ADD(node->tree->foreign_ends, 1);
        recorder_alert();
    }
}

static void end_without_tree(uint64_t closer) {
    bool expected = scope_is_skipped(thread_state.unrecorded, closer);
    thread_state.unrecorded -= expected * skip_unit(closer_style(closer));
    Recording *recording = recorder_acquire();
    Spool *spool = recording ? ACQUIRE(recording->spool) : NULL;
    if (spool && closer_is_token(closer))
        token_end_elsewhere(recording, closer);
    else if (spool && !recording->settings.forked)
        FETCH_ADD(spool->incidents[expected ? INCIDENT_BEFORE_START : INCIDENT_EXTRA_END].count, 1);
    recording_release(recording);
}

static void end_in_tree(SpoolTree *tree, uint64_t closer) {
    uint64_t now = recording_ticks(tree->recording);
    SpoolNode *node = scope_search(closer);
    if (!node && closer_is_token(closer))
        token_end_elsewhere(tree->recording, closer);
    else if (!node && !tree->recording->settings.forked)
        tree_incident(tree, INCIDENT_EXTRA_END, thread_state.current->name, 1);
    if (!node)
        return;
    if (!scope_is_skipped(node->skipped, closer)) {
        overlap_close(node, now);
        return;
    }
    overlap_close_lost(node, closer_style(closer), now);
    node->skipped -= skip_unit(closer_style(closer));
    if (!node->skipped && !overlap_is_carried(node))
        node->guard = node->closer;
}

void scope_end_entered(uint64_t closer) {
    if (thread_state.tree)
        end_in_tree(thread_state.tree, closer);
    else
        end_without_tree(closer);
}

NOINLINE void scope_end_slow(uint64_t closer) {
    uintptr_t epoch;
    RecorderEntry entry = closer ? thread_enter(false, &epoch) : ENTRY_REFUSED;
    if (entry == ENTRY_REFUSED)
        return;
    scope_end_entered(closer);
    thread_leave(epoch);
}

static NOINLINE void scope_end_rare(uint64_t now, uintptr_t epoch) {
    thread_close(now);
    thread_leave(epoch);
}

NOINLINE void scope_end_more(SpoolNode *node, uint64_t now, uintptr_t epoch) {
    uint64_t duration = now - node->start;
    bool statistics = !(node->mode & MODE_NO_STATISTICS);
    if (UNLIKELY((statistics && !node_can_sample(node)) ||
                 (node->mode & MODE_TIMELINE &&
                  !event_try_span(thread_state.tree, node, now, duration)))) {
        scope_end_rare(now, epoch);
        return;
    }
    if (statistics)
        node_sample(node);
    node_count(node, duration);
    thread_state.current = node->parent;
    IN_ORDER();
    thread_state.gate = epoch;
}

static NOINLINE uint64_t scope_begin_text(const char *name, Style style) {
    SpoolNode *node = name && thread_state.gate == LOAD(recorder_epoch)
                          ? scope_try_begin(node_key(label_hash(name, strlen(name)), style))
                          : NULL;
    return node ? node->guard : scope_begin_slow(NULL, name, style);
}

ALWAYS_INLINE sctab_token scope_begin_site(sctab_site *site, const char *name, Style style) {
    if (!site)
        return scope_begin_text(name, style);
    SpoolNode *node = scope_try_begin(node_key(LOAD(site->opaque), style));
    return LIKELY(node) ? node->guard : scope_begin_slow(&site->opaque, name, style);
}

sctab_token sctab_scope_begin(sctab_site *site, const char *name) {
    return scope_begin_site(site, name, STYLE_BLOCK);
}

/* gcc calls every lambda in main "main()::<lambda()>", and clang does no better. */
static NOINLINE sctab_token operator_begin_slow(sctab_site *site, const char *name, int line) {
    char text[1024];
    if (!strstr(name, "<lambda") && !strstr(name, "(lambda") &&
        !strstr(name, "(anonymous class)::operator()"))
        return scope_begin_slow(&site->opaque, name, STYLE_BLOCK);
    snprintf(text, sizeof text, "%.1000s (line %d)", name, line);
    return scope_begin_slow(&site->opaque, text, STYLE_BLOCK);
}

sctab_token sctab_operator_begin_(sctab_site *site, const char *name, int line) {
    SpoolNode *node = scope_try_begin(node_key(LOAD(site->opaque), STYLE_BLOCK));
    return LIKELY(node) ? node->guard : operator_begin_slow(site, name, line);
}

sctab_token record_api_begin(sctab_site *site, const char *name) {
    return scope_begin_site(site, name, STYLE_API);
}

void sctab_scope_end(sctab_token token) {
    scope_end(token);
}

void sctab_begin(const char *name) {
    scope_begin_text(name, STYLE_PAIR);
}

void sctab_end(void) {
    scope_end(style_closer(STYLE_PAIR));
}
