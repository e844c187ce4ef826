#pragma once

#include "detail/units.h"

#define TENS 20
