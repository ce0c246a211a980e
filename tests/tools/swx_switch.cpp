// The register protocol on a data plane that is not ours: DPDK's P4-style software switch pipeline.
// Usage: swx_switch VDEV. It prints a line when it is ready, and serves that port until it is told to stop.
#include <fmt/core.h>
#include <rte_swx_pipeline.h>
#include <rte_swx_port_ethdev.h>

#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "shared/base/interrupt.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/dpdk/run_folder.h"

namespace {

using namespace wiremul;
using Fields = std::vector<std::pair<std::string, uint32_t>>;

// The numbers below are those of docs/register.md. None comes from the product's headers.
constexpr int kBlocks = 8;  // A header holds at most 255 bytes, so the payload is eight of 128.

void declare(rte_swx_pipeline* pipeline, const char* type, const Fields& fields) {
  std::vector<rte_swx_field_params> parameters;
  parameters.reserve(fields.size());
  for (const auto& [name, bits] : fields) parameters.push_back({name.c_str(), bits});
  check_dpdk(rte_swx_pipeline_struct_type_register(pipeline, type, parameters.data(), parameters.size(), 0),
             type);
}

void declare_blocks(rte_swx_pipeline* pipeline, const char* type, uint32_t bits) {
  Fields fields;
  for (uint32_t field = 0; field < 1024 / bits; ++field) fields.emplace_back(fmt::format("f{}", field), bits);
  declare(pipeline, type, fields);
  for (int block = 0; block < kBlocks; ++block) {
    check_dpdk(
        rte_swx_pipeline_packet_header_register(pipeline, fmt::format("{}{}", type, block).c_str(), type),
        type);
  }
}

std::vector<std::string> instructions() {
  std::vector<std::string> program{
      "rx m.port",
      "extract h.head",
      "jmpneq DROP h.head.prefix 0x02776d",
      "jmpneq DROP h.head.type 0x88b5",
      "mov m.first h.head.address",
      "jmpgt ECHO m.first 0xfeffff",
      "sub m.first 0x300000",
      "jmpgt DROP m.first 0x7ffff",
      "jmpeq READ h.head.operation 2",
      "jmpneq DROP h.head.operation 1",
      "mov m.mask h.head.width",
      "sub m.mask 1",
      "mov m.shift h.head.shift",
      "mov m.index m.first",
      "and m.index 0x7e000",
      "regadd sums m.index 1",
  };
  const auto append = [&](std::initializer_list<std::string> more) { program.insert(program.end(), more); };
  for (int term = 0; term < 512; ++term) {
    if (term % 64 == 0) append({fmt::format("extract h.terms{}", term / 64)});
    append({fmt::format("mov m.value h.terms{}.f{}", term / 64, term % 64), "xor m.value 0x8000",
            "sub m.value 0x8000", "shl m.value m.shift", fmt::format("mov m.index {}", term),
            "and m.index m.mask", "add m.index m.first", "regadd sums m.index m.value"});
  }
  append({"DROP : drop", "READ : mov h.head.operation 3"});
  for (int at = 0; at < 128; ++at) {
    if (at % 16 == 0) append({fmt::format("extract h.values{}", at / 16)});
    append({"regrd m.value sums m.first", fmt::format("mov h.values{}.f{} m.value", at / 16, at % 16),
            "regwr sums m.first 0", "add m.first 1"});
  }
  append({"emit h.head"});
  for (int block = 0; block < kBlocks; ++block) append({fmt::format("emit h.values{}", block)});
  append({"tx m.port", "ECHO : emit h.head", "tx m.port"});
  return program;
}

rte_swx_pipeline* build_pipeline(const std::string& device) {
  rte_swx_pipeline* pipeline = nullptr;
  check_dpdk(rte_swx_pipeline_config(&pipeline, "registers", 0), "create a pipeline");
  rte_swx_port_ethdev_reader_params reader{device.c_str(), 0, 32};
  rte_swx_port_ethdev_writer_params writer{device.c_str(), 0, 32};
  check_dpdk(rte_swx_pipeline_port_in_config(pipeline, 0, "ethdev", &reader), "add the input");
  check_dpdk(rte_swx_pipeline_port_out_config(pipeline, 0, "ethdev", &writer), "add the output");
  declare(pipeline, "head",
          {{"prefix", 24},
           {"address", 24},
           {"source", 48},
           {"tag", 32},
           {"type", 16},
           {"stamp", 48},
           {"sequence", 64},
           {"operation", 8},
           {"width", 8},
           {"shift", 8},
           {"zeros0", 40},
           {"zeros1", 64},
           {"zeros2", 64},
           {"zeros3", 64}});
  check_dpdk(rte_swx_pipeline_packet_header_register(pipeline, "head", "head"), "add the header");
  declare_blocks(pipeline, "terms", 16);
  declare_blocks(pipeline, "values", 64);
  declare(pipeline, "scratch",
          {{"port", 32}, {"first", 64}, {"index", 64}, {"mask", 64}, {"shift", 64}, {"value", 64}});
  check_dpdk(rte_swx_pipeline_packet_metadata_register(pipeline, "scratch"), "add the metadata");
  check_dpdk(rte_swx_pipeline_regarray_config(pipeline, "sums", 64 * 8192, 0), "add the registers");

  const std::vector<std::string> program = instructions();
  std::vector<const char*> lines;
  lines.reserve(program.size());
  for (const std::string& line : program) lines.push_back(line.c_str());
  check_dpdk(rte_swx_pipeline_instructions_config(pipeline, lines.data(), lines.size()), "load the program");
  check_dpdk(rte_swx_pipeline_build(pipeline), "build the pipeline");
  return pipeline;
}

void serve_port(const std::string& vdev) {
  const RunFolder run;
  auto arguments = private_memory_arguments(run.name(), 96);
  arguments.emplace_back("--no-pci");
  const Eal eal(0, arguments);
  const StartedPort port(create_virtual_port(vdev), vdev, {.rx_descriptors = 1024},
                         create_receive_pool("frames", 4095));
  const Handle<rte_swx_pipeline, rte_swx_pipeline_free> pipeline(
      build_pipeline(vdev.substr(0, vdev.find(','))));
  std::puts("ready");
  std::fflush(stdout);
  while (!interrupt_requested) {
    rte_swx_pipeline_run(pipeline.get(), 20'000);
    rte_swx_pipeline_flush(pipeline.get());
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::signal(SIGTERM, [](int) { interrupt_requested = true; });
  try {
    serve_port(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
