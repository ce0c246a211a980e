#pragma once

#include "controller/junos/statements.h"

namespace wiremul {

// Throws unless all attached filters of `effective` fit the ingress TCAM and leave a slice free.
// A filter that does not fit commits all the same, and then silently does nothing.
void check_tcam(const Commands& effective);

}  // namespace wiremul
