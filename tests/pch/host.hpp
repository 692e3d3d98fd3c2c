// What nearly every file of cases includes, precompiled.
#include "../support/check.hpp"
