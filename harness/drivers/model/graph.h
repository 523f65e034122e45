/* Graphs: work that is recorded once and launched many times. A launch runs the nodes one after
 * another in the order in which they were added, which is one of the orders that their edges allow.
 */
#ifndef POOLPROOF_DRIVERS_MODEL_GRAPH_H
#define POOLPROOF_DRIVERS_MODEL_GRAPH_H

#include "drivers/model/memory.h"
#include "drivers/model/user_object.h"

typedef enum pp_sim_step_kind {
    PP_SIM_STEP_COMMAND,
    PP_SIM_STEP_RECORD, /* of an event that the world outside the graph sees */
    PP_SIM_STEP_WAIT,
    PP_SIM_STEP_ALLOCATE,
    PP_SIM_STEP_FREE,
} pp_sim_step_kind;

/* What one node does. It names events and operands by handle, since they may die before it runs. */
typedef struct pp_sim_step {
    pp_sim_step_kind kind;
    pp_sim_request request;
    uintptr_t operands[2];
    char pattern[4]; /* of a fill */
    uintptr_t event;
    pp_sim_memory *memory; /* to allocate or free; each node and executable holds it */
} pp_sim_step;

/* Nodes of one graph, by handle, with none twice. */
typedef struct pp_sim_node_set {
    uintptr_t *handles;
    size_t count;
} pp_sim_node_set;

void pp_sim_node_set_add(pp_sim_node_set *set, const pp_sim_node_set *more);

/* Its children are its nodes. */
typedef struct pp_sim_graph {
    pp_sim_object object;
    pp_sim_holdings holdings;
} pp_sim_graph;

typedef struct pp_sim_node {
    pp_sim_object object;
    pp_sim_step step;
    pp_sim_node_set dependencies;
    bool marked; /* for walks */
} pp_sim_node;

typedef struct pp_sim_executable {
    pp_sim_object object;
    pp_sim_step *steps;
    size_t count;
    pp_sim_holdings holdings;
    bool frees_on_launch;  /* what its last launch left allocated */
    pp_sim_flag *last_end; /* one launch runs at a time */
} pp_sim_executable;

/* A copy reads its source when the node runs, whatever memory that is. */
pp_sim_step pp_sim_step_of(const pp_sim_request *request);

/* Returns an empty graph, which is implicit. */
pp_sim_object *pp_sim_graph_create(void);

pp_sim_node *pp_sim_graph_add(pp_sim_object *graph, const pp_sim_step *step,
                              const pp_sim_node_set *dependencies);

/* Whether each node of the graph is in `ends` or comes before one that is. */
bool pp_sim_graph_leads_to(pp_sim_object *graph, const pp_sim_node_set *ends);

/* Returns null if there is no room. */
pp_sim_executable *pp_sim_graph_instantiate(pp_sim_object *graph);

/* Gives the executable the graph's steps, unless they differ from its own in number or kind. */
bool pp_sim_executable_update(pp_sim_executable *executable, pp_sim_object *graph);

/* False while memory that it would allocate is still allocated, unless it frees that first. */
bool pp_sim_executable_can_launch(const pp_sim_executable *executable);

pp_sim_status pp_sim_executable_launch(pp_sim_executable *executable, pp_sim_stream *stream);

#endif
