#include "probe/coverage.h"

pp_coverage *pp_coverage_map;
