#include "drivers/model/graph.h"

#include <stdlib.h>
#include <string.h>

static bool has_node(const pp_sim_node_set *set, uintptr_t handle) {
    for (size_t index = 0; index < set->count; index++)
        if (set->handles[index] == handle)
            return true;
    return false;
}

void pp_sim_node_set_add(pp_sim_node_set *set, const pp_sim_node_set *more) {
    for (size_t index = 0; index < more->count; index++) {
        if (has_node(set, more->handles[index]))
            continue;
        set->handles = pp_sim_reallocate(set->handles, (set->count + 1) * sizeof *set->handles);
        set->handles[set->count++] = more->handles[index];
    }
}

pp_sim_step pp_sim_step_of(const pp_sim_request *request) {
    pp_sim_step step = {.kind = PP_SIM_STEP_COMMAND, .request = *request};
    for (int index = 0; index < 2; index++)
        step.operands[index] = request->uses[index] ? request->uses[index]->handle : 0;
    if (request->action == PP_SIM_FILL)
        memcpy(step.pattern, request->source, request->source_size);
    else
        step.request.source_size = 0;
    return step;
}

static pp_sim_step hold(const pp_sim_step *step) {
    if (step->memory)
        step->memory->holders++;
    return *step;
}

static void let_go(const pp_sim_step *step) {
    if (step->memory)
        pp_sim_memory_let_go(step->memory);
}

static void finalize_graph(pp_sim_object *graph) {
    pp_sim_holdings_clear(&((pp_sim_graph *)graph)->holdings, NULL);
}

pp_sim_object *pp_sim_graph_create(void) {
    pp_sim_object *graph = pp_sim_create_implicit(PP_SIM_GRAPH, sizeof(pp_sim_graph), NULL);
    graph->finalize = finalize_graph;
    return graph;
}

static void finalize_node(pp_sim_object *object) {
    const pp_sim_node *node = (pp_sim_node *)object;
    let_go(&node->step);
    free(node->dependencies.handles);
}

pp_sim_node *pp_sim_graph_add(pp_sim_object *graph, const pp_sim_step *step,
                              const pp_sim_node_set *dependencies) {
    pp_sim_node *node = pp_sim_create_implicit(PP_SIM_GRAPH_NODE, sizeof *node, graph);
    node->object.finalize = finalize_node;
    node->step = hold(step);
    pp_sim_node_set_add(&node->dependencies, dependencies);
    return node;
}

static void mark(const pp_sim_node_set *set) {
    for (size_t index = 0; index < set->count; index++)
        ((pp_sim_node *)pp_sim_get(PP_SIM_GRAPH_NODE, (void *)set->handles[index]))->marked = true;
}

/* A node depends only on older ones, so one pass from the newest finds all. */
bool pp_sim_graph_leads_to(pp_sim_object *graph, const pp_sim_node_set *ends) {
    bool all = true;
    mark(ends);
    pp_sim_object *child;
    TAILQ_FOREACH_REVERSE(child, &graph->children, pp_sim_family, siblings) {
        pp_sim_node *node = (pp_sim_node *)child;
        if (node->marked)
            mark(&node->dependencies);
        all &= node->marked;
        node->marked = false;
    }
    return all;
}

static void drop_steps(pp_sim_executable *executable) {
    for (size_t index = 0; index < executable->count; index++)
        let_go(&executable->steps[index]);
    executable->count = 0;
    pp_sim_holdings_clear(&executable->holdings, executable->last_end);
}

static void take_steps(pp_sim_executable *executable, pp_sim_object *graph) {
    size_t count = 0;
    pp_sim_object *child;
    TAILQ_FOREACH(child, &graph->children, siblings) {
        count++;
    }
    drop_steps(executable);
    executable->holdings = pp_sim_holdings_copy(&((pp_sim_graph *)graph)->holdings);
    executable->steps = pp_sim_reallocate(executable->steps, (count + 1) * sizeof(pp_sim_step));
    TAILQ_FOREACH(child, &graph->children, siblings) {
        executable->steps[executable->count++] = hold(&((pp_sim_node *)child)->step);
    }
}

static void finalize_executable(pp_sim_object *object) {
    pp_sim_executable *executable = (pp_sim_executable *)object;
    drop_steps(executable);
    free(executable->steps);
    pp_sim_flag_drop(executable->last_end);
}

pp_sim_executable *pp_sim_graph_instantiate(pp_sim_object *graph) {
    pp_sim_executable *executable =
        pp_sim_create(PP_SIM_EXECUTABLE_GRAPH, sizeof *executable, NULL);
    if (executable) {
        executable->object.finalize = finalize_executable;
        take_steps(executable, graph);
    }
    return executable;
}

bool pp_sim_executable_update(pp_sim_executable *executable, pp_sim_object *graph) {
    size_t index = 0;
    pp_sim_object *child;
    TAILQ_FOREACH(child, &graph->children, siblings) {
        const pp_sim_step *new = &((pp_sim_node *)child)->step, *old = &executable->steps[index];
        if (index++ == executable->count || new->kind != old->kind ||
            new->request.action != old->request.action)
            return false;
    }
    if (index < executable->count)
        return false;
    take_steps(executable, graph);
    return true;
}

bool pp_sim_executable_can_launch(const pp_sim_executable *executable) {
    for (size_t index = 0; index < executable->count && !executable->frees_on_launch; index++) {
        const pp_sim_step *step = &executable->steps[index];
        if (step->kind == PP_SIM_STEP_ALLOCATE && !step->memory->vacant)
            return false;
    }
    return true;
}

static void submit_command(const pp_sim_step *step, pp_sim_stream *stream) {
    pp_sim_request request = step->request;
    if (request.action == PP_SIM_FILL)
        request.source = step->pattern;
    for (int index = 0; index < 2; index++)
        if (step->operands[index])
            request.uses[index] = pp_sim_get(PP_SIM_MEMORY, (void *)step->operands[index]);
    pp_sim_memory_check_occupied(&request);
    pp_sim_submit(stream, &request, NULL, 0);
}

static void submit_step(const pp_sim_step *step, pp_sim_stream *stream) {
    pp_sim_event *event = step->event ? pp_sim_get(PP_SIM_EVENT, (void *)step->event) : NULL;
    pp_sim_request marker = {.action = PP_SIM_MARKER};
    if (event && step->kind == PP_SIM_STEP_RECORD) {
        marker.signal = pp_sim_event_renew(event);
        pp_sim_submit(stream, &marker, NULL, 0);
    } else if (event) {
        pp_sim_submit(stream, &marker, &event->flag, 1);
    } else if (step->kind == PP_SIM_STEP_ALLOCATE) {
        pp_sim_memory_occupy(step->memory);
    } else if (step->kind == PP_SIM_STEP_FREE) {
        if (step->memory->vacant)
            pp_sim_violation("the graph frees memory that is not allocated");
        pp_sim_memory_vacate(step->memory);
    } else {
        submit_command(step, stream);
    }
}

pp_sim_status pp_sim_executable_launch(pp_sim_executable *executable, pp_sim_stream *stream) {
    if (stream->object.lost)
        return PP_SIM_LOST;
    if (executable->last_end)
        pp_sim_stream_block(stream, executable->last_end);
    for (size_t index = 0; index < executable->count; index++)
        submit_step(&executable->steps[index], stream);
    pp_sim_flag_drop(executable->last_end);
    executable->last_end = pp_sim_stream_drained(stream);
    return PP_SIM_OK;
}
