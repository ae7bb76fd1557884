// The runs of bytes that a strided array of the host lies in. What is between
// them may be another thread's, or not be mapped at all.

module;

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

export module morpho.base.runs;

export namespace morpho {

class Runs {
 public:
  // Of an array with some elements. `strides` count those.
  Runs(std::span<const int64_t> shape, std::span<const int64_t> strides,
       int64_t element_bytes);

  // The array spans bytes() bytes, from begin() bytes past element zero.
  int64_t begin() const { return begin_; }
  int64_t bytes() const { return end_ - begin_; }

  bool HasGaps() const { return !axes_.empty(); }

  // Copies the elements from one span to another, and touches nothing else.
  void Copy(const std::byte* from, std::byte* to) const { Copy(0, from, to); }

  // `span`; or, if a gap could hold a page, a copy that may be read whole.
  std::shared_ptr<const std::byte[]> Readable(const std::byte* span) const;

 private:
  struct Axis {
    int64_t extent;
    int64_t stride_bytes;
  };

  // Joins the runs that are at most `gap_bytes` apart.
  void Join(int64_t gap_bytes);
  void Copy(size_t axis, const std::byte* from, std::byte* to) const;

  // The widest stride is first. Within the last lies one run.
  std::vector<Axis> axes_;
  int64_t run_bytes_;
  int64_t begin_ = 0;
  int64_t end_;
};

}  // namespace morpho
