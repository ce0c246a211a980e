#include "controller/cli/command_line.h"
#include "controller/launch/network.h"

int main(int argc, char** argv) { return wiremul::run_command_line(argc, argv, wiremul::start_network); }
