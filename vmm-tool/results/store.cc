// SPDX-License-Identifier: GPL-2.0-or-later
#include "results/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "results/record.h"

namespace pvslice {
namespace {

struct ParsedFile {
  Results results;
  int records = 0;
  std::set<std::string> unknown_kinds;
  size_t whole_bytes = 0;  // Up to the end of the last whole record.
};

absl::Status AddRecord(Record record, ParsedFile& file) {
  auto* header = std::get_if<RunHeader>(&record);
  if (++file.records == 1) {
    if (header == nullptr) {
      return BadInput(
          "not pvslice results: the first line must be a whole "
          "header, and each record one line of JSON");
    }
    file.results.header = std::move(*header);
  } else if (header != nullptr) {
    return BadInput("a second header; keep each run in a file of its own");
  } else if (auto* sample = std::get_if<Sample>(&record)) {
    file.results.samples.push_back(std::move(*sample));
  } else if (auto* timeline = std::get_if<Timeline>(&record)) {
    file.results.timelines.push_back(std::move(*timeline));
  } else if (auto* tuning = std::get_if<Tuning>(&record)) {
    file.results.tunings.push_back(std::move(*tuning));
  } else if (auto* unknown = std::get_if<UnknownRecord>(&record)) {
    file.unknown_kinds.insert(std::move(unknown->kind));
  }
  return absl::OkStatus();
}

size_t CountRepeats(const std::vector<Sample>& samples) {
  std::set<std::tuple<std::string, std::string, int>> seen;
  size_t repeats = 0;
  for (const Sample& sample : samples) {
    if (sample.run > 0 &&
        !seen.emplace(sample.case_name, sample.variant, sample.run).second) {
      ++repeats;
    }
  }
  return repeats;
}

absl::StatusOr<ParsedFile> Parse(const std::string& name,
                                 const std::string& content) {
  absl::string_view text = content;
  if (absl::StartsWith(text, "\xff\xfe") ||
      absl::StartsWith(text, "\xfe\xff")) {
    return BadInput(name, " is UTF-16; save it as UTF-8");
  }
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");

  ParsedFile file;
  int number = 0;
  int broken_line = 0;
  for (const absl::string_view raw : absl::StrSplit(text, '\n')) {
    ++number;
    const absl::string_view line = absl::StripAsciiWhitespace(raw);
    if (line.empty()) continue;
    if (broken_line != 0) {
      return BadInput(name, ":", broken_line,
                      ": not a JSON object; repair or delete the line");
    }
    const std::string where = absl::StrCat(name, ":", number);
    absl::StatusOr<Record> record = DecodeRecord(line);
    RETURN_IF_ERROR(WithContext(record.status(), where));
    if (file.records > 0 && std::holds_alternative<BrokenRecord>(*record)) {
      broken_line = number;
      continue;
    }
    RETURN_IF_ERROR(WithContext(AddRecord(*std::move(record), file), where));
    file.whole_bytes = line.data() + line.size() - content.data();
  }

  if (file.records == 0) return BadInput(name, " is empty");
  if (broken_line != 0) {
    file.results.warnings.push_back(absl::StrCat(
        name, ":", broken_line, ": the last line is truncated; using the ",
        file.results.samples.size(), " complete samples before it"));
  }
  for (const std::string& kind : file.unknown_kinds) {
    file.results.warnings.push_back(absl::StrCat(
        name, ": ignoring records of the unknown kind \"", kind, "\""));
  }
  if (const size_t repeats = CountRepeats(file.results.samples); repeats > 0) {
    file.results.warnings.push_back(
        absl::StrCat(name, ": ", repeats,
                     " samples repeat the case, variant and run of another, "
                     "and all are counted"));
  }
  return file;
}

absl::StatusOr<ParsedFile> Load(const Path& path) {
  const absl::StatusOr<std::string> content = ReadFile(path, kMostResultsBytes);
  RETURN_IF_ERROR(AsBadInput(content.status()));
  return Parse(path.string(), *content);
}

// Some shared file systems cannot sync, and say so with EINVAL.
absl::Status Sync(int fd) {
  if (fsync(fd) != 0 && errno != EINVAL) return ErrnoFailed("cannot sync");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ResultsWriter> ResultsWriter::Lock(const Path& dir, int flags) {
  Path path = dir / kResultsFileName;
  ASSIGN_OR_RETURN(Fd fd, Open(path, O_WRONLY | O_APPEND | flags));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return BadInput("another run is writing to ", path.string());
  }
  return ResultsWriter(std::move(path), std::move(fd));
}

absl::StatusOr<ResultsWriter> ResultsWriter::Create(const Path& dir,
                                                    const RunHeader& header) {
  RETURN_IF_ERROR(MakeDirectories(dir));
  ASSIGN_OR_RETURN(ResultsWriter writer, Lock(dir, O_CREAT));
  if (lseek(writer.fd_.get(), 0, SEEK_END) > 0) {
    const absl::StatusOr<ParsedFile> stored = Load(writer.path_);
    if (!stored.ok() || stored->records > 1) {
      return BadInput(
          writer.path_.string(),
          " already holds results; choose another folder with --out, "
          "continue them with --resume, or delete them");
    }
    RETURN_IF_ERROR(writer.CutTo(0));
  }
  RETURN_IF_ERROR(writer.AppendLine(EncodeRecord(header)));
  // The file's name has to survive a crash too.
  ASSIGN_OR_RETURN(const Fd folder, Open(dir / ".", O_RDONLY | O_DIRECTORY));
  RETURN_IF_ERROR(WithContext(Sync(folder.get()), dir.string()));
  return writer;
}

absl::StatusOr<ResultsWriter> ResultsWriter::Resume(const Path& dir) {
  absl::StatusOr<ResultsWriter> writer = Lock(dir, 0);
  RETURN_IF_ERROR(AsBadInput(WithContext(writer.status(), "cannot resume")));
  ASSIGN_OR_RETURN(const ParsedFile stored, Load(writer->path_));
  RETURN_IF_ERROR(writer->CutTo(stored.whole_bytes));
  RETURN_IF_ERROR(writer->AppendLine("\n"));
  return writer;
}

absl::Status ResultsWriter::Append(const Sample& sample) {
  return AppendLine(EncodeRecord(sample));
}

absl::Status ResultsWriter::Append(const Timeline& timeline) {
  return AppendLine(EncodeRecord(timeline));
}

absl::Status ResultsWriter::Append(const Tuning& tuning) {
  return AppendLine(EncodeRecord(tuning));
}

absl::Status ResultsWriter::CutTo(size_t size) {
  if (ftruncate(fd_.get(), static_cast<off_t>(size)) != 0) {
    return ErrnoFailed("cannot truncate " + path_.string());
  }
  size_ = size;
  return absl::OkStatus();
}

absl::Status ResultsWriter::AppendLine(const std::string& line) {
  if (line.size() > kMostRecordBytes ||
      size_ + line.size() > kMostResultsBytes) {
    return Failed(path_.string(), ": a record of ", line.size(),
                  " bytes would pass the limit of ", kMostRecordBytes,
                  " bytes for a line or ", kMostResultsBytes, " for the file");
  }
  absl::Status status = WriteAll(fd_.get(), line);
  if (status.ok()) status = Sync(fd_.get());
  if (!status.ok()) {
    // If this fails as well, readers still drop the torn line.
    CutTo(size_).IgnoreError();
    return WithContext(status, path_.string());
  }
  size_ += line.size();
  return absl::OkStatus();
}

absl::StatusOr<Results> ReadResults(const Path& dir_or_file) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(dir_or_file, ignored);
  ASSIGN_OR_RETURN(
      ParsedFile file,
      Load(is_folder ? dir_or_file / kResultsFileName : dir_or_file));
  return std::move(file.results);
}

bool HasSamples(const Path& dir) {
  const absl::StatusOr<Results> stored = ReadResults(dir);
  return stored.ok() && !stored->samples.empty();
}

absl::Status RefuseToOverwrite(const Path& dir) {
  if (!HasSamples(dir)) return absl::OkStatus();
  return BadInput(
      dir.string(),
      " holds results already; name another --out, or add --resume");
}

}  // namespace pvslice
