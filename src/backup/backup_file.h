#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backup/parts.h"
#include "store/file_system.h"

// docs/format.md has the bytes. Every call throws StoreError on failure.

namespace sluice {

// The file takes its name only once it is whole and durable, and never replaces another.
class BackupWriter {
 public:
  BackupWriter(FileSystem& file_system, std::string path);
  BackupWriter(const BackupWriter&) = delete;
  BackupWriter& operator=(const BackupWriter&) = delete;
  ~BackupWriter();

  void write(const pb::BackupPart& part);
  void finish();

 private:
  void append(std::string_view bytes);

  FileSystem& file_system_;
  const std::string path_;
  const std::string draft_path_;
  std::unique_ptr<FileLock> lock_;
  std::unique_ptr<WritableFile> draft_;
  std::uint64_t bytes_ = 0;
};

// Checks each part before `sink` gets it. A file that is cut short is noticed only at its end.
void read_backup(FileSystem& file_system, const std::string& path, const PartSink& sink, std::string_view stage,
                 const Progress& progress);

}  // namespace sluice
