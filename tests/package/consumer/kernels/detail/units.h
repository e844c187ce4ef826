#include "../digit.h"

#define UNITS 1
