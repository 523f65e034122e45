add_library(pp-trial-child STATIC child.c)
target_link_libraries(pp-trial-child PUBLIC poolproof-probe)

add_library(pp-trial STATIC case.c trial.c)
target_link_libraries(pp-trial PUBLIC pp-trial-child)
