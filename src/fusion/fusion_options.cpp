#include "fusion/fusion_options.h"
