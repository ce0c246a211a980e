// What any host on the network expects of the switch's address. Each says whether the frame was for it.
#pragma once

#include "shared/switchml/internet.h"
#include "soft_switch/p4/arrival.h"

namespace wiremul::switchml {

bool answer_arp(Arrival arrival, Endpoint self);
bool answer_ping(Arrival arrival, Endpoint self);

}  // namespace wiremul::switchml
