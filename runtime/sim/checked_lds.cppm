// A workgroup's LDS that knows who touched each word since the last barrier.

module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

export module morpho.runtime.sim.checked_lds;

export namespace morpho::runtime {

class CheckedLds {
 public:
  explicit CheckedLds(int bytes) : bytes_(bytes), words_(bytes / kWordBytes) {}

  std::byte* data() { return bytes_.data(); }
  int64_t size() const { return std::ssize(bytes_); }

  // Forgets the contents, for the next workgroup.
  void Clear() { first_epoch_ = ++epoch_; }
  void Barrier() { ++epoch_; }

  // Records that `thread` reads or writes `count` bytes, which are in range.
  // Returns what is wrong with that, or nothing.
  std::string_view Access(bool writes, int thread, int64_t offset, int count) {
    for (int64_t index = offset / kWordBytes;
         index < (offset + count) / kWordBytes; ++index) {
      Word& word = words_[index];
      if (word.write_epoch == epoch_ && word.writer != thread) {
        return "race: another thread wrote here since the last barrier";
      }
      const bool others_read =
          word.read_epoch == epoch_ && word.reader != thread;
      if (writes) {
        if (others_read) {
          return "race: another thread read here since the last barrier";
        }
        word.write_epoch = epoch_;
        word.writer = thread;
      } else {
        if (word.write_epoch < first_epoch_) return "uninitialised read";
        word.read_epoch = epoch_;
        word.reader = others_read ? kSeveralThreads : thread;
      }
    }
    return {};
  }

  // The same for an atomic on a word, which races with no other atomic.
  std::string_view Update(int64_t offset) {
    if (words_[offset / kWordBytes].write_epoch < first_epoch_)
      return "uninitialised read";
    return Access(/*writes=*/true, kAtomics, offset, kWordBytes);
  }

 private:
  static constexpr int kWordBytes = 4;
  static constexpr int kSeveralThreads = -1;
  static constexpr int kAtomics = -2;

  struct Word {
    int64_t write_epoch = 0;
    int64_t read_epoch = 0;
    int writer = 0;
    int reader = 0;
  };

  std::vector<std::byte> bytes_;
  std::vector<Word> words_;
  int64_t epoch_ = 1;
  int64_t first_epoch_ = 1;
};

}  // namespace morpho::runtime
