module;

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.graphs;

import morpho.runtime.gpu.driver;

namespace morpho::runtime {

absl::StatusOr<std::optional<Capture>> CaptureOf(const Caller& caller,
                                                 Stream stream) {
  // The default stream is never captured.
  if (stream == nullptr) return std::nullopt;
  const Driver& driver = caller.driver();
  int state = 0;
  Capture capture;
  MORPHO_RETURN_IF_ERROR(caller.Enqueue("ask about a stream", [&] {
    return driver.describe_capture(stream, &state, &capture.id, &capture.graph,
                                   nullptr, nullptr);
  }));
  return state == driver.constants.capturing ? std::optional(capture)
                                             : std::nullopt;
}

absl::StatusOr<std::weak_ptr<void>> LifeOf(const Caller& caller,
                                           const Capture& capture) {
  using Token = std::shared_ptr<void>;
  const Driver& driver = caller.driver();
  auto token = std::make_unique<Token>(std::make_shared<bool>());
  std::weak_ptr<void> life = *token;
  MORPHO_RETURN_IF_ERROR(caller.Run("attach to a graph", [&] {
    void* object = nullptr;
    const int result = driver.create_user_object(
        &object, token.get(),
        [](void* owned) { delete static_cast<Token*>(owned); }, 1,
        kUnsynchronizedDestructor);
    if (result != 0) return result;
    [[maybe_unused]] const Token* const given = token.release();
    return driver.give_user_object(capture.graph, object, 1, kMoveUserObject);
  }));
  return life;
}

absl::StatusOr<Replay> CaptureGraph(const Caller& caller, Stream stream,
                                    absl::FunctionRef<absl::Status()> enqueue) {
  const Driver& driver = caller.driver();
  MORPHO_RETURN_IF_ERROR(caller.Enqueue("begin a capture", [&] {
    return driver.begin_capture(stream, driver.constants.global_capture);
  }));
  absl::Status status = enqueue();
  void* instance = nullptr;
  status.Update(caller.Enqueue("make a graph", [&] {
    void* graph = nullptr;
    if (const int result = driver.end_capture(stream, &graph)) return result;
    const int result = driver.instantiate_graph(&instance, graph, 0);
    driver.destroy_graph(graph);
    return result;
  }));
  const std::shared_ptr<void> owner = Handle(instance, [&caller](void* owned) {
    caller.Release([&] { return caller.driver().destroy_instance(owned); });
  });
  MORPHO_RETURN_IF_ERROR(status);
  return [&caller, owner](Stream on) {
    return caller.Enqueue("launch a graph", [&] {
      return caller.driver().launch_instance(owner.get(), on);
    });
  };
}

}  // namespace morpho::runtime
