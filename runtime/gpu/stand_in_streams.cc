// The streams, events and graphs of the stand-in HIP.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "runtime/gpu/stand_in_hip.h"
#include "runtime/gpu/stand_in_state.h"

namespace morpho::stand_in {
namespace {

constexpr int kNotReady = 600;
constexpr int kCaptureUnsupported = 900;

// The numbers of the launches that precede something.
using Past = std::set<int>;

// It holds its user objects.
using Graph = std::vector<std::shared_ptr<void>>;

struct Stream {
  int device = 0;
  bool live = true;
  Past past = {};
  std::unique_ptr<Graph> capture = {};
  uint64_t capture_id = 0;
};

struct Event {
  // Null until it is recorded.
  const Stream* stream = nullptr;
  Past past;
};

struct Timeline {
  std::array<Stream, 2> default_streams;
  std::list<Stream> streams;
  std::set<void*> events;
  int launches = 0;
  uint64_t captures = 0;
  Past unfinished;
  std::map<const void*, int> last_launches;
};

Timeline& TheTimeline() {
  static absl::NoDestructor<Timeline> timeline;
  return *timeline;
}

Stream& StreamOf(void* handle) {
  return handle != nullptr
             ? *static_cast<Stream*>(handle)
             : TheTimeline().default_streams[TheRecord().current_device];
}

int RequireLive(void* handle) {
  return Require(StreamOf(handle).live, "the stream has not been destroyed");
}

// HIP follows an event's pointer to its stream.
int RequireApart(void* handle) {
  if (const int error =
          Require(TheTimeline().events.contains(handle), "it names an event"))
    return error;
  const Stream* const stream = static_cast<Event*>(handle)->stream;
  return Require(
      stream == nullptr || (stream->live && stream->capture == nullptr),
      "the event's stream is neither gone nor being captured");
}

int WaitFor(const Past& past) {
  if (TheRecord().is_rocm_6_0 && TheRecord().capturing)
    return kCaptureUnsupported;
  for (const int launch : past) TheTimeline().unfinished.erase(launch);
  return Block();
}

}  // namespace

int EnqueueOn(void* handle, std::span<const void* const> touched) {
  Timeline& timeline = TheTimeline();
  Stream& stream = StreamOf(handle);
  if (stream.capture != nullptr || touched.empty()) return RequireLive(handle);
  stream.past.insert(++timeline.launches);
  if (TheRecord().busy) timeline.unfinished.insert(timeline.launches);
  bool ordered = true;
  for (const void* allocation : touched) {
    const int last =
        std::exchange(timeline.last_launches[allocation], timeline.launches);
    ordered &=
        stream.past.contains(last) || !timeline.unfinished.contains(last);
  }
  return RequireLive(handle) |
         Require(ordered, "launches that share memory are ordered");
}

void FinishAll() { TheTimeline().unfinished.clear(); }

void DestroyStreamsOf(int device) {
  for (Stream& stream : TheTimeline().streams)
    stream.live &= stream.device != device;
}

extern "C" {

int hipStreamCreateWithFlags(void** stream, unsigned flags) {
  std::list<Stream>& streams = TheTimeline().streams;
  const auto dead = std::ranges::find(streams, false, &Stream::live);
  Stream& made = dead != streams.end() ? *dead : streams.emplace_back();
  made = {TheRecord().current_device};
  *stream = &made;
  return Require(flags <= 1, "the flags are known");
}

int hipStreamDestroy(void* stream) {
  return Require(std::exchange(StreamOf(stream).live, false),
                 "the stream has not been destroyed");
}

int hipStreamSynchronize(void* stream) {
  return RequireLive(stream) | WaitFor(StreamOf(stream).past);
}

int hipEventCreateWithFlags(void** event, unsigned) {
  TheTimeline().events.insert(*event = new Event);
  ++TheRecord().live_objects;
  return 0;
}

int hipEventDestroy(void* event) {
  if (const int error =
          Require(TheTimeline().events.erase(event) == 1, "it was created"))
    return error;
  delete static_cast<Event*>(event);
  --TheRecord().live_objects;
  return 0;
}

int hipEventRecord(void* event, void* stream) {
  *static_cast<Event*>(event) = {&StreamOf(stream), StreamOf(stream).past};
  return RequireLive(stream);
}

int hipEventQuery(void* event) {
  if (const int error = RequireApart(event)) return error;
  const bool pending =
      IsForked() ||
      std::ranges::any_of(static_cast<Event*>(event)->past, [](int launch) {
        return TheTimeline().unfinished.contains(launch);
      });
  return pending ? kNotReady : 0;
}

int hipEventSynchronize(void* event) {
  const Event& recorded = *static_cast<Event*>(event);
  return Require(recorded.stream != nullptr, "it was recorded") |
         WaitFor(recorded.past);
}

int hipStreamWaitEvent(void* stream, void* event, unsigned flags) {
  if (const int error = RequireApart(event)) return error;
  StreamOf(stream).past.merge(Past(static_cast<Event*>(event)->past));
  return RequireLive(stream) | Require(flags == 0, "the flags are 0");
}

int hipEventElapsedTime(float* milliseconds, void* start, void* stop) {
  *milliseconds = 2;
  return hipEventSynchronize(start) + hipEventSynchronize(stop);
}

int hipStreamGetCaptureInfo_v2(void* stream, int* state, uint64_t* id,
                               void** graph, const void**, size_t*) {
  *graph = StreamOf(stream).capture.get();
  *state = *graph != nullptr ? 1 : 0;
  *id = StreamOf(stream).capture_id;
  return RequireLive(stream);
}

int hipStreamBeginCapture(void* stream, int) {
  StreamOf(stream).capture = std::make_unique<Graph>();
  StreamOf(stream).capture_id = ++TheTimeline().captures;
  TheRecord().capturing = true;
  return RequireLive(stream);
}

int hipStreamEndCapture(void* stream, void** graph) {
  *graph = StreamOf(stream).capture.release();
  TheRecord().capturing = false;
  return Require(*graph != nullptr, "a capture has begun");
}

int hipGraphInstantiateWithFlags(void** instance, void* graph, uint64_t) {
  *instance = TheRecord().is_rocm_6_0 ? new Graph
                                      : new Graph(*static_cast<Graph*>(graph));
  return 0;
}

int hipGraphDestroy(void* graph) {
  delete static_cast<Graph*>(graph);
  return 0;
}

int hipGraphExecDestroy(void* instance) { return hipGraphDestroy(instance); }

int hipGraphLaunch(void*, void* stream) { return RequireLive(stream); }

int hipUserObjectCreate(void** object, void* data, void (*destroy)(void*),
                        unsigned count, unsigned flags) {
  *object = new std::shared_ptr<void>(data, destroy);
  return Require(count == 1 && flags == 1, "one reference is made");
}

int hipGraphRetainUserObject(void* graph, void* object, unsigned count,
                             unsigned flags) {
  const std::unique_ptr<std::shared_ptr<void>> moved(
      static_cast<std::shared_ptr<void>*>(object));
  static_cast<Graph*>(graph)->push_back(*moved);
  return Require(count == 1 && flags == 1, "the one reference is moved");
}

}  // extern "C"

}  // namespace morpho::stand_in
