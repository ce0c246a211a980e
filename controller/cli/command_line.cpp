// Every command and its own flags.
#include "controller/cli/command_line.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "controller/cli/commands.h"
#include "controller/cli/flag_groups.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// The man page and the shell completion are made from this: a line for each command and then its options.
void list_options(const CLI::App& command, const std::string& name) {
  fmt::print("{}\t{}\n", name, command.get_description());
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    const bool is_flag = option->get_items_expected_max() == 0;
    fmt::print("\t{}\t{}\t{}\t{}\n", option->get_name(false, true), is_flag ? "" : option->get_type_name(),
               is_flag ? "" : option->get_default_str(), option->get_description());
  }
  for (const CLI::App* verb : command.get_subcommands({})) list_options(*verb, name + " " + verb->get_name());
}

// Such as "wiremul switch apply", as far as the parser got.
std::string words_chosen(const CLI::App& command) {
  const auto verbs = command.get_subcommands();
  return command.get_name() + (verbs.empty() ? "" : " " + words_chosen(*verbs.front()));
}

class CommandLine {
 public:
  explicit CommandLine(BackendFactory start_backend) : start_backend_(std::move(start_backend)) {
    app_.set_version_flag("--version", "wiremul " WIREMUL_VERSION);
    app_.add_flag_callback("--list-options",
                           [this] { action_ = [this](Report&) { list_options(app_, "wiremul"); }; })
        ->group("");
    app_.require_subcommand(0, 1);
    app_.option_defaults()->take_last();
    add_generate();
    add_perplexity();
    add_tokenize();
    add_doctor();
    add_matmul();
    add_bench();
    add_serve();
    add_switch();
    add_allreduce();
    add_top();
    add_tune();
  }

  void run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return;
    } catch (const CLI::ParseError& error) {
      throw InputError("{}; see {} --help", error.what(), words_chosen(app_));
    }
    if (!action_) throw InputError("no command was given; choose one\n\n{}", app_.help());
    if (verbose_) spdlog::set_level(spdlog::level::debug);
    Report report(json_);
    action_(report);
    report.finish();
  }

 private:
  template <class Options>
  std::pair<CLI::App&, Options&> add_command(const std::string& name, const std::string& help,
                                             void (*run_command)(const Options&, Report&),
                                             CLI::App* parent = nullptr) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *(parent != nullptr ? *parent : app_).add_subcommand(name, help);
    command.add_flag("--json", json_, "Print the result as one JSON object");
    command.add_flag("-v,--verbose", verbose_, "Log details");
    command.callback([=, this] { action_ = [=](Report& report) { run_command(*options, report); }; });
    return {command, *options};
  }

  void add_generate() {
    auto [command, options] = add_command("generate", "Continue a prompt", run_generate);
    command.add_option("-p,--prompt", options.prompt, "The text to continue")->required();
    command.add_option("-n,--tokens", options.tokens, "The most tokens to generate")
        ->capture_default_str()
        ->check(between(1, 1e9));
    command
        .add_option("--temperature", options.temperature, "0 is greedy (default; 1 with --top-k or --top-p)")
        ->check(between(0, 1000));
    command.add_option("--top-k", options.top_k, "Sample among this many tokens")->check(between(0, 1e9));
    command.add_option("--top-p", options.top_p, "Sample among this much probability")
        ->check(between(1e-9, 1));
    command.add_option("--seed", options.seed, "For sampling (default: random)")->check(between(0, 0x1p64));
    add_inference_options(command, options.inference, start_backend_);
    add_report_option(command, options.inference.run, &options.inference.model, &options.prompt);
  }

  void add_perplexity() {
    auto [command, options] =
        add_command("perplexity", "Score a text, beside the float reference", run_perplexity);
    command.add_option("-f,--file", options.file, "UTF-8 text")->required();
    command.add_option("--max-tokens", options.max_tokens, "Score only the first N tokens")
        ->check(between(2, 1e9));
    command.add_option("--logits", options.logits, "Write float32 [tokens, vocabulary]")
        ->type_name("OUT.npy");
    add_inference_options(command, options.inference, start_backend_);
    add_report_option(command, options.inference.run, &options.inference.model);
  }

  void add_bench() {
    auto [command, options] = add_command("bench", "Measure frame rates beside dpdk-testpmd", run_bench);
    BenchRequest& request = options.request;
    add_model_option(command, request.model);
    command.add_option("--gguf", request.gguf, "The file to run with register, beside llama-bench")
        ->check(CLI::ExistingFile);
    command.add_option("--rounds", request.rounds, "How often to measure everything")
        ->capture_default_str()
        ->check(between(1, 1000));
    command.add_option("--seconds", request.seconds, "For each stage alone")
        ->capture_default_str()
        ->check(between(1, 3600));
    command.add_option("-n,--tokens", request.tokens, "To generate with length")
        ->capture_default_str()
        ->check(between(1, 1e6));
    command.add_option("--stage", options.stage, "Measure only this")
        ->transform(CLI::IsMember({"tx", "rx", "job", "length", "register"}, CLI::ignore_case));
    add_config_options(command, options.run.config);
    options.run.start_backend = start_backend_;
  }

  void add_doctor() {
    auto [command, options] =
        add_command("doctor", "Check this host and its switches, and say what to fix", run_doctor);
    add_config_options(command, options);
  }

  void add_tokenize() {
    auto [command, options] = add_command("tokenize", "Print a text's token ids", run_tokenize);
    add_model_option(command, options.model);
    command.add_option("--config", options.config.file, "A file that names the model")
        ->type_name("FILE.toml");
    command.add_option("-f,--file", options.file, "UTF-8 text")->required();
  }

  void add_matmul() {
    auto [command, options] = add_command("matmul", "Compute W @ X; exactly, for integers", run_matmul);
    command.add_option("W", options.w, "A matrix, as .npy")->required();
    command.add_option("X", options.x, "A vector or a matrix, as .npy")->required();
    command.add_option("-o,--output", options.output, "Where the result goes")->type_name("Y.npy");
    auto* explain =
        command.add_flag("--explain", options.explain, "Show a small product's terms, frames and counters");
    add_choice(command, "--weights", options.weights_in_switch,
               std::map<std::string, bool>{{"host", false}, {"switch", true}},
               "With switch, a small integer W lives in filter terms, and frames carry only X");
    add_preset_option(command, options.precision);
    add_units_option(command, "--units", options.precision.head_units, "floats");
    add_run_options(command, options.run, start_backend_);
    add_report_option(command, options.run);
    explain->excludes("--dry-run");
  }

  void add_serve() {
    auto [command, options] = add_command("serve", "Answer OpenAI-style requests over HTTP", run_serve);
    ConfigOptions& config = options.run.config;
    add_model_settings(command, options);
    add_config_options(command, config);
    command.option_defaults()->group("Service");
    add_key_option(command, config, "--listen", "serve.listen={:?}", "HOST:PORT",
                   "Default: 127.0.0.1:8000. Any address but loopback needs an API key");
    add_key_option(command, config, "--api-key-file", "serve.api_key_file={:?}", "FILE",
                   "Holds the key that clients must send (default: $WIREMUL_API_KEY)");
    options.run.start_backend = start_backend_;
  }

  void add_switch() {
    CLI::App* group =
        app_.add_subcommand("switch", "Plan, apply, check, read or remove the switches' configuration");
    group->require_subcommand(1);
    const auto add_verb = [&](const std::string& name, const std::string& help, auto run_verb) {
      const auto verb = add_command(name, help, run_verb, group);
      add_config_options(verb.first, verb.second.config);
      verb.first.option_defaults()->group("Options");
      return verb;
    };
    add_verb("plan", "Print the set commands and the TCAM budget, without connecting", run_switch_plan);
    auto [apply, applying] =
        add_verb("apply", "Commit what is missing, and keep it if probes pass", run_switch_apply);
    apply.add_flag("--take-over", applying.take_over,
                   "Save and replace what is in the way on the cabled ports");
    auto [check, checking] =
        add_verb("check", "Say what is missing or unsafe, and probe; change nothing", run_switch_check);
    check.add_flag("--full", checking.full,
                   "Try every readout, and find the lossless limit for each frame size");
    check.add_option("--save-replies", checking.replies, "Save the switches' replies, without secrets")
        ->type_name("FILE");
    add_verb("counters", "Print the counters of our filters", run_switch_counters);
    add_verb("remove", "Delete our objects, and put back what a take-over saved", run_switch_remove);
  }

  void add_allreduce() {
    auto [command, options] =
        add_command("allreduce", "Time a SwitchML all-reduce; under mpirun, beside MPI's", run_allreduce);
    command.add_option("--size", options.size, "Bytes on each rank, such as 4096 or 64MB (default)")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(between(4, 0x1p32))
        ->type_name("BYTES");
    add_choice(command, "--type", options.integers,
               std::map<std::string, bool>{{"float32", false}, {"int32", true}},
               "Of the elements (default: float32)");
    command.add_option("--repeats", options.repeats, "Timed runs")
        ->capture_default_str()
        ->check(between(1, 1e6));
    command.add_flag_callback(
        "--no-mpi", [with_mpi = &options.with_mpi] { *with_mpi = false; }, "Do not time MPI_Allreduce");
    add_config_file_options(command, options.config);
    auto* ip =
        command.add_option("--switch", options.switch_ip, "Use this switch, over UDP")->check(CLI::ValidIPV4);
    command.add_option("--interface", options.interface, "The way to that switch")->needs(ip);
    command.add_flag("--plain", options.plain, "That switch is fresh, and has no sessions")->needs(ip);
    command.add_option("--shared-memory", options.shared_memory, "Use a switch that runs on this machine")
        ->type_name("FILE")
        ->excludes(ip);
    command.add_option("--entries", options.entries, "In a packet")
        ->capture_default_str()
        ->check(CLI::IsMember({64, 256}));
    command.add_option("--window", options.window, "Packets in flight")
        ->capture_default_str()
        ->check(between(1, 4096));
    command.add_option("--timeout", options.timeout, "Seconds to wait for other ranks")
        ->capture_default_str()
        ->check(between(0.001, 1e6));
  }

  void add_top() {
    auto [command, options] = add_command("top", "Watch a running pipeline", run_top);
    command.add_option("RUN", options.run, "A run's name or pid, if there are several");
    command.add_option("--interval", options.interval, "Seconds that a reading spans")
        ->capture_default_str()
        ->check(between(0.05, 60));
    command.add_flag("--once", options.once, "Print one reading, as into a pipe");
  }

  void add_tune() {
    auto [command, options] = add_command("tune", "Find the fastest lossless settings, as TOML", run_tune);
    command.add_option("--seconds", options.seconds, "The time budget")
        ->capture_default_str()
        ->check(between(1, 86400));
    options.start_backend = start_backend_;
    add_config_options(command, options.config);
  }

  CLI::App app_{"Transformer inference with an Ethernet switch as the adder.", "wiremul"};
  BackendFactory start_backend_;
  bool json_ = false;
  bool verbose_ = false;
  std::function<void(Report&)> action_;
};

void handle_signals() {
  // Without SA_RESTART, so that a read from a silent pipe gives up too.
  struct sigaction action {};
  action.sa_handler = [](int) { interrupt_requested = true; };
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  // A closed pipe then fails a write, and the pipeline is taken down in order.
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

int run_command_line(int argc, char** argv, BackendFactory start_backend) {
  try {
    handle_signals();
    spdlog::set_default_logger(spdlog::stderr_color_mt("wiremul"));
    spdlog::set_pattern("wiremul: %^%l%$: %v");
    CommandLine(std::move(start_backend)).run(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    // Ctrl-C reaches the workers too and cuts system calls short, so other errors then are only its effects.
    spdlog::error("{}", interrupt_requested ? "interrupted" : error.what());
    return !interrupt_requested && dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace wiremul
