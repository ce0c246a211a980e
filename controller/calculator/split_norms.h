#pragma once

#include "controller/calculator/calculator.h"
#include "controller/ranks/team.h"

namespace wiremul {

// The bits of take_column_norms(), with each rank reading only its share of the columns.
ColumnNorms take_split_norms(Team& team, const Matrix& matrix, bool centred);

}  // namespace wiremul
