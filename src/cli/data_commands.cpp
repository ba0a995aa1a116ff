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
#include "store/file/file_store.h"
#include "store/postgres/postgres_store.h"

namespace sluice {
namespace {

struct DataOptions {
  std::string data = ServeOptions{}.data;
  std::string file;
  std::string salvage;
  std::string store;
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

// Runs export_image, and prints the damage found and what was left out.
Exported export_and_report(Image& image, const PartSink& sink, const Progress& progress) {
  print_lines(image.damage());
  Exported exported = export_image(image, sink, progress);
  print_lines(exported.left_out);
  return exported;
}

void check_directory(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  Image image(posix_file_system(), options.data, progress);
  const Exported found = export_and_report(image, [](const pb::BackupPart&) {}, progress);
  if (!image.damage().empty() || !found.left_out.empty()) {
    throw std::runtime_error(fmt::format("{} is damaged. --salvage DIR would save {}", options.data,
                                         contents_of(found.queues, found.messages)));
  }
  fmt::print("{} is sound, with {}\n", options.data, contents_of(found.queues, found.messages));
}

void salvage_directory(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  Image image(posix_file_system(), options.data, progress);
  const std::unique_ptr<Store> store = open_file_store(posix_file_system(), options.salvage, image.format_level());
  Loader loader(*store, image.format_level());
  const Exported saved = export_and_report(image, [&](const pb::BackupPart& part) { loader.load(part); }, progress);
  if (!image.damage().empty()) {
    fmt::print("What the lost frames recorded is undone: their sends are missing, and their deletes may come back\n");
  }
  fmt::print("Salvaged {} into {}\n", contents_of(saved.queues, saved.messages), options.salvage);
}

void back_up(const DataOptions& options) {
  const Progress progress = progress_on_standard_error();
  check_data_directory(posix_file_system(), options.data);  // So that a refusal leaves no file behind.
  BackupWriter writer(posix_file_system(), options.file);
  Image image(posix_file_system(), options.data, progress);
  if (!image.damage().empty()) {
    print_lines(image.damage());
    throw std::runtime_error(fmt::format("{} is damaged, so no backup was made: see sluice check", options.data));
  }
  writer.begin(image.format_level());
  const Exported saved = export_and_report(image, [&](const pb::BackupPart& part) { writer.write(part); }, progress);
  writer.finish();
  fmt::print("Backed up {} from {} to {}\n", contents_of(saved.queues, saved.messages), options.data, options.file);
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
  fmt::print("Restored {} into {}\n", contents_of(catalog.visible_queue_count(), messages),
             to_files ? options.data : "PostgreSQL");
}

// If the environment configures a store or a config file, the default --data is probably the wrong directory.
void refuse_guessed_directory(const CLI::App& command) {
  for (const char* variable : {"SLUICE_STORE", "SLUICE_CONFIG"}) {
    if (command.count("--data") != 0 || std::getenv(variable) == nullptr) continue;
    throw std::runtime_error(
        fmt::format("{} is set, but this command reads only a directory: name one with --data. A cluster is backed up "
                    "with PostgreSQL's tools",
                    variable));
  }
}

}  // namespace

void add_data_commands(CLI::App& app) {
  const auto options = std::make_shared<DataOptions>();
  const auto add = [&](const char* name, const char* purpose, const char* directory) {
    CLI::App* command = app.add_subcommand(name, purpose);
    command->add_option("--data", options->data, directory)
        ->type_name("DIR")
        ->envname("SLUICE_DATA")
        ->capture_default_str();
    return command;
  };

  CLI::App* check = add("check", "Verify a data directory, without changing it", "The directory to verify");
  const CLI::Option* salvage =
      check->add_option("--salvage", options->salvage, "Copy all that is sound into this new directory")
          ->type_name("DIR");
  check->callback([options, check, salvage] {
    refuse_guessed_directory(*check);
    salvage->empty() ? check_directory(*options) : salvage_directory(*options);
  });

  CLI::App* backup = add("backup", "Copy a data directory into one file, even while it is served", "What to copy");
  backup->add_option("file", options->file, "The backup to create")->type_name("FILE")->required();
  backup->callback([options, backup] {
    refuse_guessed_directory(*backup);
    back_up(*options);
  });

  CLI::App* restoring = add("restore", "Load a backup into a new data directory or cluster", "The directory to create");
  restoring->add_option("file", options->file, "The backup to load")->type_name("FILE")->required();
  restoring->add_option("--store", options->store, "Load into this unused PostgreSQL database instead")
      ->type_name("postgresql://…")
      ->envname("SLUICE_STORE")
      ->check(check_store)
      ->excludes("--data");
  restoring->callback([options] { restore(*options); });
}

}  // namespace sluice
