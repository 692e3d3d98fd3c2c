// The version of heddle. CHANGELOG.md has the steps that an upgrade needs.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): `#if` needs macros
#define HEDDLE_VERSION_MAJOR 0
#define HEDDLE_VERSION_MINOR 2
#define HEDDLE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// One number to compare: 1.2.3 is 10203.
#define HEDDLE_VERSION \
  ((HEDDLE_VERSION_MAJOR * 10000) + (HEDDLE_VERSION_MINOR * 100) + HEDDLE_VERSION_PATCH)
