#include "plan/build_plan.h"
