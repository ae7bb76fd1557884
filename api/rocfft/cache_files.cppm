// What the variables ROCFFT_RTC_* mean for Morpho's kernel cache. A cache only
// saves time, so whatever is wrong with its files is logged and passed over.

module;

#include <string>

export module morpho.rocfft.cache_files;

export namespace morpho::rocfft {

// Sets the cache's policy and imports the files. Returns the path of the one to
// write, or nothing.
std::string OpenCacheFiles();

// Adds the process's kernels to that file, and restores the policy.
void CloseCacheFiles(const std::string& path);

}  // namespace morpho::rocfft
