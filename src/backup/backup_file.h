#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backup/parts.h"
#include "schema/format_level.h"
#include "store/file/file_system.h"

// docs/format.md has the bytes. Every call throws StoreError on failure.

namespace sluice {

// Writes to a temporary name, and renames the file once it is complete and durable. It never replaces a file.
class BackupWriter {
 public:
  BackupWriter(FileSystem& file_system, std::string path);
  BackupWriter(const BackupWriter&) = delete;
  BackupWriter& operator=(const BackupWriter&) = delete;
  ~BackupWriter();

  void begin(FormatLevel level);
  void write(const pb::BackupPart& part);
  void finish();

 private:
  std::unique_ptr<FileLock> lock_draft();
  void append(std::string_view bytes);

  FileSystem& file_system_;
  const std::string path_;
  const std::string draft_path_;
  std::unique_ptr<FileLock> lock_;
  std::unique_ptr<WritableFile> draft_;
  std::uint64_t bytes_ = 0;
};

// Checks each part before `sink` gets it, so truncation is noticed only at the end. Returns the file's format level.
FormatLevel read_backup(FileSystem& file_system, const std::string& path, const PartSink& sink, std::string_view stage,
                        const Progress& progress);

}  // namespace sluice
