#include "support/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <ctime>
#include <optional>

#include "support/errors.h"
#include "support/hash.h"

namespace lastbit {
namespace {

constexpr std::size_t hash_length = 32;
constexpr std::time_t day = std::time_t{24} * 60 * 60;

std::uint64_t size_limit() {
  const std::string text = environment_variable("LASTBIT_CACHE_MIB");
  std::uint32_t mebibytes = 512;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
  if (!text.empty() && (error != std::errc() || end != text.data() + text.size()))
    throw InputError("LASTBIT_CACHE_MIB takes a whole number of MiB, not '{}'", text);
  return mebibytes * mebibyte;
}

bool is_hex(std::string_view text) { return text.find_first_not_of("0123456789abcdef") == std::string::npos; }
bool is_product(std::string_view name) { return name.size() == hash_length && is_hex(name); }
// A folder of sources, or the draft of a process that was killed.
bool is_by_product(std::string_view name) {
  return (name.starts_with("source-") && name.size() == 19 && is_hex(name.substr(7))) ||
         (name.starts_with(".lastbit-") && name.ends_with(".tmp"));
}

Strings names_in(const Path& folder) {
  Strings names;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end; it.increment(error))
    names.push_back(it->path().filename());
  return names;
}

// Makes the folder this user's alone, unless that would take it from someone or something else.
bool claim(const Path& folder, bool may_be_link) {
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if ((may_be_link ? stat : lstat)(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || access(folder.c_str(), W_OK) != 0)
    return false;
  if ((status.st_mode & 077U) == 0) return true;
  const Strings names = names_in(folder);
  const auto is_ours = [](const std::string& name) { return is_product(name) || is_by_product(name); };
  if ((status.st_mode & S_ISVTX) != 0 || !std::ranges::all_of(names, is_ours) ||
      chmod(folder.c_str(), 0700) != 0)
    return false;
  // What others could have written cannot be trusted.
  std::error_code ignored;
  for (const std::string& name : (status.st_mode & 022U) != 0 ? names_in(folder) : Strings{})
    std::filesystem::remove_all(folder / name, ignored);
  return true;
}

Path preferred_folder() {
  if (Path own = environment_variable("LASTBIT_CACHE"); !own.empty()) return own;
  if (const Path xdg = environment_variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "lastbit";
  if (const Path home = environment_variable("HOME"); !home.empty()) return home / ".cache" / "lastbit";
  return {};
}

Path usable_folder() {
  size_limit();
  if (const Path preferred = preferred_folder(); !preferred.empty()) {
    Path folder = std::filesystem::absolute(preferred);
    std::error_code ignored;
    std::filesystem::create_directories((folder.has_filename() ? folder : folder.parent_path()).parent_path(),
                                        ignored);
    if (claim(folder, true)) return folder;
    folder /= fmt::format("lastbit-{}", geteuid());
    if (claim(folder, false)) return folder;
  }
  static const ScratchFolder scratch;
  return scratch.path();
}

// Returns the room that is left. Another process may be trimming too, or reading: a product that vanishes is
// only made again.
std::uint64_t trim_cache() {
  struct Product {
    std::pair<std::time_t, long> used;
    std::uint64_t size;
    Path path;
  };
  std::vector<Product> products;
  std::uint64_t total = 0;
  std::error_code ignored;
  for (const std::string& name : names_in(cache_folder())) {
    const Path path = cache_folder() / name;
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) continue;
    if (is_by_product(name) && status.st_mtime < std::time(nullptr) - (7 * day))
      std::filesystem::remove_all(path, ignored);
    if (!is_product(name)) continue;
    products.push_back(
        {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, static_cast<std::uint64_t>(status.st_size), path});
    total += products.back().size;
  }
  std::ranges::sort(products, {}, &Product::used);
  const std::uint64_t limit = size_limit();
  // A full cache is taken a little below its limit, or each further entry would fill it again.
  const std::uint64_t goal = total > limit ? limit - (limit / 64) : limit;
  for (auto oldest = products.begin(); total > goal; total -= oldest++->size)
    std::filesystem::remove(oldest->path, ignored);
  return limit - total;
}

// Listing a large cache takes as long as a small compilation, so a process does it only when it first stores,
// when the room is used up, or after a 64th of the limit, by when others may have used it up.
void make_room_after(std::uint64_t stored) {
  static std::atomic<std::int64_t> allowance;
  allowance -= static_cast<std::int64_t>(stored);
  if (allowance < 0) allowance = static_cast<std::int64_t>(std::min(trim_cache(), size_limit() / 64));
}

// With the key in it, an entry under another's name is a damaged one.
std::string seal_of(const std::string& key, std::string_view bytes) { return hash_of(key + hash_of(bytes)); }

std::optional<std::string> stored(const Path& entry, const std::string& key) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(entry, ignored))) {
    if (std::filesystem::is_directory(entry, ignored) || std::filesystem::is_other(entry, ignored))
      std::filesystem::remove_all(entry, ignored);
    return std::nullopt;
  }
  try {
    const std::string whole = read_file(entry);
    std::string bytes = whole.substr(std::min(whole.size(), hash_length));
    return whole.starts_with(seal_of(key, bytes)) ? std::optional(std::move(bytes)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

const Path& cache_folder() {
  static const Path folder = usable_folder();
  return folder;
}

void mark_as_used(const Path& entry) { utimensat(AT_FDCWD, entry.c_str(), nullptr, 0); }

// An entry is its seal, then its bytes.
std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const Path entry = cache_folder() / key;
  if (std::optional<std::string> bytes = stored(entry, key)) {
    mark_as_used(entry);
    return std::move(*bytes);
  }
  std::string bytes = make();
  try {
    write_file(entry, seal_of(key, bytes) + bytes);
  } catch (const InputError&) {
    return bytes;  // A full disk costs only speed.
  }
  make_room_after(hash_length + bytes.size());
  return bytes;
}

}  // namespace lastbit
