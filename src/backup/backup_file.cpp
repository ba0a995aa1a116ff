#include "backup/backup_file.h"

#include <algorithm>
#include <filesystem>

#include <boost/endian/buffers.hpp>
#include <fmt/format.h>
#include <xxhash.h>

#include "base/ids.h"
#include "base/text.h"
#include "schema/serialize.h"
#include "store/facts.h"
#include "store/log.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::string_view backup_prefix = "sluice backup ";

struct PartHeader {
  boost::endian::little_uint32_buf_t bytes;
  boost::endian::little_uint64_buf_t checksum;
};

// Seeded with the offset, so that a part is valid only at its own position in the file.
std::uint64_t part_checksum(std::string_view part, std::uint64_t offset) {
  return XXH3_64bits_withSeed(part.data(), part.size(), offset);
}

std::string directory_of(const std::string& path) { return std::filesystem::absolute(path).parent_path(); }

bool well_formed(const pb::ShardPart& part) {
  const auto belongs = [&](const pb::Fact& fact) {
    if (fact.has_stored()) return std::cmp_less(fact.stored().body_offset(), part.bodies_size());
    return fact.has_deduplicating() || fact.has_attempted() || fact.has_losses();
  };
  const auto& facts = part.facts().facts();
  return part.shard() < shards_max && std::all_of(facts.begin(), facts.end(), belongs);
}

bool well_formed(const pb::CatalogChange& catalog) { return catalog.snapshot() && catalog.shard_count() <= shards_max; }

std::string heading_of(FormatLevel level) { return fmt::format("{}{}\n", backup_prefix, level); }

FormatLevel read_heading(ReadableFile& file, const std::string& path) {
  std::string start(heading_of(UINT32_MAX).size(), '\0');
  file.read(0, start);
  std::string_view rest = std::string_view(start).substr(backup_prefix.size());
  const FormatLevel level = parse_number<FormatLevel>(take_piece(rest, '\n')).value_or(0);
  if (level == 0 || !start.starts_with(heading_of(level)))
    throw StoreError(fmt::format("{} is not a Sluice backup", path));
  if (level > newest_format_level) throw StoreTooNew(fmt::format("the backup {}", path), level);
  return level;
}

}  // namespace

BackupWriter::BackupWriter(FileSystem& file_system, std::string path)
    : file_system_(file_system), path_(std::move(path)), draft_path_(path_ + ".partial") {
  const std::string name = std::filesystem::path(path_).filename();
  if (name.empty()) throw StoreError(fmt::format("'{}' names no file", path_));
  const std::vector<std::string> names = file_system_.list(directory_of(path_));
  if (std::ranges::find(names, name) != names.end()) throw StoreError(fmt::format("{} exists already", path_));
  if (std::ranges::find(names, name + ".partial") != names.end()) {
    // A killed backup left it, or someone else did. It may be a link, or readable by others, so it is not reused.
    const std::unique_ptr<FileLock> abandoned = lock_draft();
    file_system_.remove(draft_path_);
  }
  lock_ = lock_draft();
  draft_ = file_system_.open_for_writing(draft_path_);
  draft_->resize(0);
}

BackupWriter::~BackupWriter() {
  try {
    if (draft_) file_system_.remove(draft_path_);
  } catch (const StoreError& error) {
    log_warning(error.what());
  }
}

void BackupWriter::begin(FormatLevel level) { append(heading_of(level)); }

void BackupWriter::write(const pb::BackupPart& part) {
  if (part.ByteSizeLong() > serialized_bytes_max) throw StoreError("the catalog is too large for a backup");
  const std::string bytes = serialize(part);
  PartHeader header{};
  header.bytes = static_cast<std::uint32_t>(bytes.size());
  header.checksum = part_checksum(bytes, bytes_);
  append({reinterpret_cast<const char*>(&header), sizeof header});
  append(bytes);
}

void BackupWriter::finish() {
  draft_->sync();
  if (!file_system_.rename_unless_taken(draft_path_, path_)) throw StoreError(fmt::format("{} exists already", path_));
  draft_.reset();
  file_system_.sync_directory(directory_of(path_));
}

std::unique_ptr<FileLock> BackupWriter::lock_draft() {
  std::unique_ptr<FileLock> lock = file_system_.try_lock(draft_path_);
  if (!lock) throw StoreError(fmt::format("another backup is writing {}", path_));
  return lock;
}

void BackupWriter::append(std::string_view bytes) {
  draft_->write(bytes_, bytes);
  bytes_ += bytes.size();
}

FormatLevel read_backup(FileSystem& file_system, const std::string& path, const PartSink& sink, std::string_view stage,
                        const Progress& progress) {
  const std::unique_ptr<ReadableFile> file = file_system.open_for_reading(path);
  const FormatLevel level = read_heading(*file, path);
  const std::uint64_t size = file->size();
  std::uint64_t offset = heading_of(level).size();
  const auto damaged = [&](std::string_view cause) {
    return StoreDamaged(fmt::format("the backup {} is damaged at offset {}: {}", path, offset, cause));
  };

  std::string bytes;
  for (pb::BackupPart part; !part.has_catalog();) {
    PartHeader header{};
    file->read(offset, {reinterpret_cast<char*>(&header), sizeof header});
    const std::uint64_t end = offset + sizeof header + header.bytes.value();
    if (end > size) throw damaged("it is cut short");
    bytes.resize(header.bytes.value());
    file->read(offset + sizeof header, bytes);
    if (part_checksum(bytes, offset) != header.checksum.value()) throw damaged("a part fails its checksum");
    const bool parsed = part.ParseFromString(bytes);
    if (parsed && part.kind_case() == pb::BackupPart::KIND_NOT_SET)
      throw StoreTooNew(fmt::format("a part of {}", path));
    if (parsed) require_known_kinds(part.shard().facts(), path);
    if (!parsed || !(part.has_shard() ? well_formed(part.shard()) : well_formed(part.catalog()))) {
      throw damaged("a part makes no sense");
    }
    if (part.has_catalog() && end != size) throw damaged("bytes follow the last part");
    sink(part);
    offset = end;
    progress(stage, offset, size);
  }
  return level;
}

}  // namespace sluice
