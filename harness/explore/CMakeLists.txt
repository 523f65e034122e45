add_library(pp-explore STATIC explore.c fairness.c portfolio.c readings.c search.c shrink.c
  schedule_token.c)
target_link_libraries(pp-explore PUBLIC pp-harness)
