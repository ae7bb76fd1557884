module;

#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.cache.kernel_cache;

import morpho.base.forks;
import morpho.runtime.cache.cache_format;
import morpho.runtime.cache.disk_cache;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

using Kernels = std::map<std::string, std::string>;

struct Store {
  Mutex mutex;
  CachePolicy policy;
  Kernels imported;
  Kernels recent;
  std::deque<Kernels::iterator> oldest_first;
  int64_t recent_bytes = 0;
};

Store& TheStore() {
  static absl::NoDestructor<Store> store;
  return *store;
}

CachePolicy ThePolicy() {
  const std::scoped_lock lock(TheStore().mutex);
  return TheStore().policy;
}

std::optional<DiskCache> TheDisk() {
  return ThePolicy().uses_disk ? DiskCache::FromEnvironment() : std::nullopt;
}

std::optional<std::string> Recall(const std::string& key) {
  Store& store = TheStore();
  const std::scoped_lock lock(store.mutex);
  for (const Kernels* kernels : {&store.imported, &store.recent}) {
    if (const auto found = kernels->find(key); found != kernels->end())
      return found->second;
  }
  return std::nullopt;
}

void Remember(const std::string& key, const std::string& value) {
  Store& store = TheStore();
  const auto bytes = [](Kernels::iterator entry) {
    return std::ssize(entry->first) + std::ssize(entry->second);
  };
  const std::scoped_lock lock(store.mutex);
  if (store.imported.contains(key)) store.imported[key] = value;
  if (!store.policy.uses_memory) return;
  const auto [entry, added] = store.recent.try_emplace(key);
  if (added) store.oldest_first.push_back(entry);
  store.recent_bytes -= added ? 0 : bytes(entry);
  entry->second = value;
  store.recent_bytes += bytes(entry);
  while (store.recent_bytes > kKernelMemoryBytes) {
    store.recent_bytes -= bytes(store.oldest_first.front());
    store.recent.erase(store.oldest_first.front());
    store.oldest_first.pop_front();
  }
}

void LogHit(std::string_view place, const std::string& key) {
  Log(Topic::kCompile,
      absl::StrCat("found ", place, ": ", key.size(), " bytes for ",
                   key.substr(0, key.find('\n'))));
}

}  // namespace

void SetCachePolicy(CachePolicy policy) {
  const std::scoped_lock lock(TheStore().mutex);
  TheStore().policy = policy;
}

std::optional<std::string> FindKernel(const std::string& key) {
  if (!ThePolicy().reads) return std::nullopt;
  std::optional<std::string> value = Recall(key);
  if (value) {
    LogHit("in memory", key);
  } else if (const std::optional<DiskCache> disk = TheDisk()) {
    value = disk->Get(key);
    if (!value) return value;
    LogHit("on disk", key);
    Remember(key, *value);
  }
  return value;
}

void KeepKernel(const std::string& key, const std::string& value) {
  if (!ThePolicy().writes) return;
  Remember(key, value);
  const std::optional<DiskCache> disk = TheDisk();
  if (!disk) return;
  if (const absl::Status kept = disk->Put(key, value); !kept.ok())
    Log(Topic::kCompile, absl::StrCat("not kept on disk: ", kept.message()));
}

std::string ExportKernels() {
  Store& store = TheStore();
  const std::scoped_lock lock(store.mutex);
  return MakeArchive([&](CacheVisitor visit) {
    for (const auto& [key, value] : store.imported) visit(key, value);
    for (const auto& [key, value] : store.recent) {
      if (!store.imported.contains(key)) visit(key, value);
    }
  });
}

absl::Status ImportKernels(std::string_view archive) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<CacheEntry> entries,
                          OpenArchive(archive));
  const std::scoped_lock lock(TheStore().mutex);
  for (const auto& [key, value] : entries)
    TheStore().imported[std::string(key)] = value;
  return absl::OkStatus();
}

}  // namespace morpho::runtime
