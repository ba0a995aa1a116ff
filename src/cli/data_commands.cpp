#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "backup/backup_file.h"
#include "backup/image.h"
#include "backup/loader.h"
#include "cli/commands.h"
#include "server/config/serve_options.h"
#include "store/file/directory_scanner.h"
#include "store/file/file_store.h"
#include "store/postgres/database_scanner.h"
#include "store/postgres/postgres_store.h"

namespace sluice {
namespace {

struct DataOptions {
  std::string data = ServeOptions{}.data;
  std::string file;
  std::string salvage;
  std::string store;  // If it is set, `data` is not used.
  bool store_from_variable = false;

  // Never the URL, which may hold a password.
  [[nodiscard]] std::string place() const { return store.empty() ? data : "PostgreSQL"; }
  [[nodiscard]] std::string subject() const { return store.empty() ? data : "the cluster's data"; }
};

// On a terminal it redraws one line. Otherwise it prints a line every 5 s.
Progress progress_on_standard_error() {
  using Clock = std::chrono::steady_clock;
  const bool terminal = isatty(STDERR_FILENO) == 1;
  const Millis interval{terminal ? 100 : 5000};
  return [=, due = Clock::now() + interval](std::string_view stage, std::uint64_t done, std::uint64_t total) mutable {
    const bool ended = done == total;
    if (!ended && Clock::now() < due) return;
    due = Clock::now() + interval;
    fmt::print(stderr, "{}{}: {}% of {:.1f} MiB{}", terminal ? "\r\33[K" : "", stage, ended ? 100 : 100 * done / total,
               static_cast<double>(total) / (1 << 20), terminal && !ended ? "" : "\n");
  };
}

void print_lines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

std::string contents_of(std::uint64_t queues, std::uint64_t messages) {
  return fmt::format("{} queue{} and {} message{}", queues, queues == 1 ? "" : "s", messages, messages == 1 ? "" : "s");
}

std::unique_ptr<StoreScanner> scan_source(const DataOptions& options) {
  if (options.store.empty()) return scan_directory(posix_file_system(), options.data);
  try {
    return postgres::scan_database(options.store);
  } catch (const StoreError& error) {
    if (!options.store_from_variable) throw;
    throw StoreError(fmt::format("SLUICE_STORE is set, but its database cannot be read: {}", error.what()));
  }
}

// Runs export_image, and prints the damage found and what was left out.
Exported export_and_report(Image& image, const PartSink& sink, const Progress& progress) {
  print_lines(image.damage());
  Exported exported = export_image(image, sink, progress);
  print_lines(exported.left_out);
  return exported;
}

void check_source(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  Image image(scan_source(options), progress);
  const Exported found = export_and_report(image, [](const pb::BackupPart&) {}, progress);
  if (!image.damage().empty() || !found.left_out.empty()) {
    throw std::runtime_error(fmt::format("{} is damaged. --salvage DIR would save {}", options.subject(),
                                         contents_of(found.queues, found.messages)));
  }
  fmt::print("{} is sound, with {}\n", options.subject(), contents_of(found.queues, found.messages));
}

void salvage_source(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  Image image(scan_source(options), progress);
  const std::unique_ptr<Store> store = open_file_store(posix_file_system(), options.salvage, image.format_level());
  Loader loader(*store, image.format_level());
  const Exported saved = export_and_report(image, [&](const pb::BackupPart& part) { loader.load(part); }, progress);
  if (!image.damage().empty()) {
    fmt::print("What the lost frames recorded is undone: their sends are missing, and their deletes may come back\n");
  }
  if (!image.catalog_whole()) {
    fmt::print("A managed key may be missing, or a revoked one back: check with `sluice keys list`\n");
  }
  fmt::print("Salvaged {} into {}\n", contents_of(saved.queues, saved.messages), options.salvage);
}

void back_up(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  std::unique_ptr<StoreScanner> source = scan_source(options);  // First, so that a refusal makes no file.
  BackupWriter writer(posix_file_system(), options.file);
  Image image(std::move(source), progress);
  if (!image.damage().empty()) {
    print_lines(image.damage());
    throw std::runtime_error(fmt::format("{} is damaged, so no backup was made: see sluice check", options.subject()));
  }
  writer.begin(image.format_level());
  const Exported saved = export_and_report(image, [&](const pb::BackupPart& part) { writer.write(part); }, progress);
  writer.finish();
  fmt::print("Backed up {} from {} to {}\n", contents_of(saved.queues, saved.messages), options.place(), options.file);
  if (!saved.left_out.empty()) throw std::runtime_error("the backup lacks the damaged messages");
}

// Reads the file twice, so that a bad one changes nothing.
void restore(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  Catalog catalog;
  std::uint64_t messages = 0;
  const auto count = [&](const pb::BackupPart& part) {
    if (part.has_catalog()) catalog.apply(part.catalog());
    for (const pb::Fact& fact : part.shard().facts().facts()) messages += fact.has_stored() ? 1 : 0;
  };
  const FormatLevel level = read_backup(posix_file_system(), options.file, count, "Checking the backup", progress);

  const bool to_files = options.store.empty();
  const std::unique_ptr<Store> store = to_files ? open_file_store(posix_file_system(), options.data, level)
                                                : std::make_unique<postgres::PostgresStore>(options.store);
  Loader loader(*store, level);
  const auto load = [&](const pb::BackupPart& part) { loader.load(part); };
  read_backup(posix_file_system(), options.file, load, "Restoring", progress);
  fmt::print("Restored {} into {}\n", contents_of(catalog.visible_queue_count(), messages), options.place());
}

bool has_flag(const CLI::App& command, const char* flag) {
  return std::ranges::count(command.parse_order(), command.get_option(flag)) != 0;
}

// Either flag overrides both variables, and SLUICE_DATA overrides SLUICE_STORE.
void choose_place(const CLI::App& command, DataOptions& options) {
  if (has_flag(command, "--data") && has_flag(command, "--store")) throw CLI::ExcludesError("--data", "--store");
  options.store_from_variable = !has_flag(command, "--store");
  if (options.store_from_variable && command.count("--data") != 0) options.store.clear();
}

// If the environment names a config file, the default --data is probably the wrong directory.
void choose_source(const CLI::App& command, DataOptions& options) {
  choose_place(command, options);
  if (!options.store.empty() || command.count("--data") != 0 || std::getenv("SLUICE_CONFIG") == nullptr) return;
  throw std::runtime_error("SLUICE_CONFIG is set, but this command reads no config file: give --data or --store");
}

// It does not choose between two variables.
void choose_destination(const CLI::App& command, DataOptions& options) {
  choose_place(command, options);
  if (!options.store.empty() || has_flag(command, "--data") || command.count("--store") == 0) return;
  throw CLI::ValidationError("SLUICE_DATA and SLUICE_STORE are both set: give --data or --store");
}

// Each command needs options of its own, because CLI11 gives variables to the commands that do not run too.
std::shared_ptr<DataOptions> add_place_flags(CLI::App& command, const char* directory, const char* database) {
  auto options = std::make_shared<DataOptions>();
  command.add_option("--data", options->data, directory)
      ->type_name("DIR")
      ->envname("SLUICE_DATA")
      ->capture_default_str();
  command.add_option("--store", options->store, database)
      ->type_name("postgresql://…")
      ->envname("SLUICE_STORE")
      ->check(check_store);
  return options;
}

void add_check_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("check", "Verify a data directory or a cluster's data, without changing it");
  const auto options =
      add_place_flags(command, "The directory to verify", "Verify the cluster in this PostgreSQL database instead");
  command.add_option("--salvage", options->salvage, "Copy all that is sound into this new directory")->type_name("DIR");
  command.callback([&command, options] {
    choose_source(command, *options);
    command.count("--salvage") == 0 ? check_source(*options) : salvage_source(*options);
  });
}

void add_backup_command(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("backup", "Copy a data directory or a cluster into one file, even while it is served");
  const auto options =
      add_place_flags(command, "The directory to copy", "Copy the cluster in this PostgreSQL database instead");
  command.add_option("file", options->file, "The backup to create")->type_name("FILE")->required();
  command.callback([&command, options] {
    choose_source(command, *options);
    back_up(*options);
  });
}

void add_restore_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("restore", "Load a backup into a new data directory or cluster");
  const auto options =
      add_place_flags(command, "The directory to create", "Load into this unused PostgreSQL database instead");
  command.add_option("file", options->file, "The backup to load")->type_name("FILE")->required();
  command.callback([&command, options] {
    choose_destination(command, *options);
    restore(*options);
  });
}

}  // namespace

void add_data_commands(CLI::App& app) {
  add_check_command(app);
  add_backup_command(app);
  add_restore_command(app);
}

}  // namespace sluice
