module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.field_executable;

namespace morpho::runtime {
namespace {

std::optional<int64_t> MessageBytes(const plan::Itinerary& itinerary) {
  std::optional<int64_t> most;
  int64_t bytes = 0;
  for (const plan::Move& move : itinerary.moves) {
    const auto* batch = std::get_if<plan::MessageBatch>(&move);
    if (batch == nullptr) continue;
    for (const auto* messages : {&batch->sends, &batch->receives}) {
      for (const plan::Message& message : *messages) bytes += message.bytes;
    }
    if (batch->ends) most = std::max(most.value_or(0), std::exchange(bytes, 0));
  }
  return most;
}

absl::Status CheckBricks(std::string_view name,
                         std::span<const void* const> pointers,
                         const std::vector<bool>& occupied) {
  if (pointers.size() != occupied.size())
    return Invalid("there are ", pointers.size(), " pointers for ",
                   occupied.size(), " ", name, " bricks");
  for (size_t index = 0; index < occupied.size(); ++index) {
    if (occupied[index] && pointers[index] == nullptr)
      return Invalid(name, " brick ", index, " is null");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<FieldExecutable>> FieldExecutable::Create(
    plan::Itinerary itinerary, Opener open, Planner plan,
    std::shared_ptr<Transport> transport) {
  std::unique_ptr<FieldExecutable> made(
      new FieldExecutable(std::move(itinerary), std::move(transport)));
  for (const auto& [ordinal, sizes] : made->itinerary_.work_bytes) {
    Part& part = made->parts_[ordinal];
    MORPHO_ASSIGN_OR_RETURN(part.device, open(ordinal));
    std::partial_sum(sizes.begin(), sizes.end(), part.starts.begin() + 1);
    part.starts.back() = part.starts[plan::kWorkStores];
  }
  made->message_bytes_ = MessageBytes(made->itinerary_);
  Models models;
  for (int task = 0; task < std::ssize(made->tasks_); ++task)
    MORPHO_RETURN_IF_ERROR(made->Prepare(task, plan, models));
  for (auto& [ordinal, part] : made->parts_)
    part.own_work =
        std::make_unique<WorkMemory>(*part.device, part.starts.back());
  return made;
}

absl::Status FieldExecutable::Prepare(int task, Planner plan, Models& models) {
  const auto& [key, move, waits] = tasks_[task];
  for (const int earlier : waits) {
    if (resources_[earlier].done != nullptr) continue;
    MORPHO_ASSIGN_OR_RETURN(
        resources_[earlier].done,
        parts_.at(tasks_[earlier].stream.first).device->CreateEvent());
  }
  if (key.first != key.second && !copy_streams_.contains(key)) {
    Device& device = *parts_.at(key.first).device;
    device.EnablePeerAccess(*parts_.at(key.second).device);
    MORPHO_ASSIGN_OR_RETURN(copy_streams_[key], device.CreateStream());
  }
  return std::get_if<plan::Local>(move) != nullptr
             ? PlanLocal(task, plan, models)
             : absl::OkStatus();
}

absl::Status FieldExecutable::PlanLocal(int task, Planner plan,
                                        Models& models) {
  const auto& local = std::get<plan::Local>(*tasks_[task].move);
  const plan::Description& description = local.description;
  const size_t hash =
      absl::HashOf(local.from.device, description.shape,
                   description.strides.input, description.strides.output);
  auto& executable = resources_[task].executable;
  for (auto [model, end] = models.equal_range(hash); model != end; ++model) {
    const auto& other = std::get<plan::Local>(*tasks_[model->second].move);
    if (other.from.device == local.from.device && AreAlike(local, other)) {
      executable = resources_[model->second].executable;
      return absl::OkStatus();
    }
  }
  models.emplace(hash, task);
  Part& part = parts_.at(local.from.device);
  MORPHO_ASSIGN_OR_RETURN(executable, ExecutableOf(*part.device, local, plan));
  part.starts.back() =
      std::max(part.starts.back(),
               part.starts[plan::kWorkStores] + executable->work_bytes());
  return absl::OkStatus();
}

int64_t FieldExecutable::work_bytes(int ordinal) const {
  return parts_.contains(ordinal) ? parts_.at(ordinal).starts.back() : 0;
}

absl::Status FieldExecutable::ProvideWork(int ordinal, DeviceArguments& given,
                                          std::vector<Memory>& borrowed) {
  const int64_t needed = work_bytes(ordinal);
  if (needed == 0) return absl::OkStatus();
  if (given.work != nullptr) {
    if (given.work_bytes >= needed) return absl::OkStatus();
    return Invalid("the work buffer of device ", ordinal, " has ",
                   given.work_bytes, " bytes, but the plan needs ", needed);
  }
  MORPHO_ASSIGN_OR_RETURN(borrowed.emplace_back(),
                          parts_.at(ordinal).own_work->Borrow(given.stream));
  given.work = borrowed.back().get();
  return absl::OkStatus();
}

absl::Status FieldExecutable::CheckPointers(
    const FieldArguments& arguments) const {
  const auto& [inputs, outputs] = itinerary_.occupied;
  MORPHO_RETURN_IF_ERROR(CheckBricks("input", arguments.inputs, inputs));
  MORPHO_RETURN_IF_ERROR(CheckBricks("output", arguments.outputs, outputs));
  MORPHO_RETURN_IF_ERROR(
      CheckBricks("spectrum", arguments.spectra, itinerary_.filtered));
  std::map<const void*, std::string_view> kept;
  for (size_t index = 0; index < inputs.size() && !itinerary_.in_place;
       ++index) {
    if (inputs[index])
      kept[arguments.inputs[index]] =
          "an input brick too, and the plan is not in place";
  }
  for (size_t index = 0; index < arguments.spectra.size(); ++index) {
    if (itinerary_.filtered[index])
      kept[arguments.spectra[index]] = "a brick of the spectrum too";
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index] && kept.contains(arguments.outputs[index]))
      return Invalid("output brick ", index, " is ",
                     kept[arguments.outputs[index]]);
  }
  return absl::OkStatus();
}

absl::Status FieldExecutable::Check(FieldArguments& arguments,
                                    std::vector<Memory>& borrowed) {
  for (const auto& [ordinal, given] : arguments.devices) {
    if (ordinal < -1)
      return Invalid("the execution was called off, or names the device ",
                     ordinal);
  }
  MORPHO_RETURN_IF_ERROR(CheckPointers(arguments));
  if (const int64_t bytes = message_bytes_.value_or(0); bytes > 0)
    MORPHO_RETURN_IF_ERROR(
        staging_.Reserve(*parts_.begin()->second.device, bytes));
  for (const auto& [ordinal, part] : parts_)
    MORPHO_RETURN_IF_ERROR(
        ProvideWork(ordinal, arguments.devices[ordinal], borrowed));
  for (size_t task = 0; task < tasks_.size(); ++task) {
    if (const auto* local = std::get_if<plan::Local>(tasks_[task].move))
      MORPHO_RETURN_IF_ERROR(resources_[task].executable->PrepareFor(
          ArgumentsOf(*local, arguments)));
  }
  return absl::OkStatus();
}

std::byte* FieldExecutable::AddressOf(const plan::Address& place,
                                      const FieldArguments& arguments) const {
  if (!plan::IsCallers(place.store))
    return arguments.devices.at(place.device).work +
           parts_.at(place.device).starts[plan::WorkIndex(place.store)] +
           place.offset;
  const std::span<const void* const> bricks[] = {
      arguments.inputs, arguments.outputs, arguments.spectra};
  return static_cast<std::byte*>(const_cast<void*>(
             bricks[static_cast<int>(place.store)][place.index])) +
         place.offset;
}

Arguments FieldExecutable::ArgumentsOf(const plan::Local& local,
                                       const FieldArguments& arguments) const {
  const DeviceArguments& given = arguments.devices.at(local.from.device);
  const auto& starts = parts_.at(local.from.device).starts;
  const std::byte* const from = AddressOf(local.from, arguments);
  Arguments own = {.input = {from},
                   .output = {AddressOf(local.to, arguments)},
                   .stream = given.stream,
                   .work = given.work + starts[plan::kWorkStores],
                   .work_bytes = starts.back() - starts[plan::kWorkStores]};
  if (local.spectrum != nullptr) {
    own.input.push_back(AddressOf(local.spectrum->place, arguments));
    return own;
  }
  if (local.description.planar.input) own.input.push_back(from);
  own.backward = arguments.backward != local.returns && !local.copies;
  own.scale = local.scale;
  return own;
}

Stream FieldExecutable::StreamOf(plan::StreamKey key,
                                 const FieldArguments& arguments) const {
  return key.first == key.second ? arguments.devices.at(key.first).stream
                                 : copy_streams_.at(key).get();
}

absl::Status FieldExecutable::Enqueue(int task,
                                      const FieldArguments& arguments) const {
  const auto& [key, move, waits] = tasks_[task];
  Device& device = *parts_.at(key.first).device;
  const Stream stream = StreamOf(key, arguments);
  for (const int earlier : waits)
    MORPHO_RETURN_IF_ERROR(
        device.Await(resources_[earlier].done.get(), stream));
  if (const auto* local = std::get_if<plan::Local>(move)) {
    MORPHO_RETURN_IF_ERROR(
        resources_[task].executable->Execute(ArgumentsOf(*local, arguments)));
  } else if (const auto* copy = std::get_if<plan::PeerCopy>(move)) {
    MORPHO_RETURN_IF_ERROR(device.Copy(AddressOf(copy->to, arguments),
                                       AddressOf(copy->from, arguments),
                                       copy->bytes, stream));
  }
  return resources_[task].done == nullptr
             ? absl::OkStatus()
             : device.Record(resources_[task].done.get(), stream);
}

absl::Status FieldExecutable::Drain(const FieldArguments& arguments) const {
  absl::Status status;
  for (const auto& [key, stream] : copy_streams_)
    status.Update(parts_.at(key.first).device->Synchronize(stream.get()));
  for (const auto& [ordinal, part] : parts_)
    status.Update(
        part.device->Synchronize(arguments.devices.at(ordinal).stream));
  return status;
}

std::vector<DeviceMessage> FieldExecutable::MessagesOf(
    const std::vector<plan::Message>& messages,
    const FieldArguments& arguments) const {
  std::vector<DeviceMessage> located;
  located.reserve(messages.size());
  for (const auto& [rank, place, bytes] : messages)
    located.push_back({parts_.at(place.device).device,
                       {rank, AddressOf(place, arguments), bytes}});
  return located;
}

absl::Status FieldExecutable::AwaitOnHost(int task) {
  for (const int earlier : tasks_[task].waits) {
    Device& device = *parts_.at(tasks_[earlier].stream.first).device;
    for (bool done = false; !done;) {
      MORPHO_RETURN_IF_ERROR(transport_->Advance());
      MORPHO_ASSIGN_OR_RETURN(done,
                              device.IsDone(resources_[earlier].done.get()));
    }
  }
  return absl::OkStatus();
}

absl::Status FieldExecutable::Send(int task, const FieldArguments& arguments) {
  const auto& batch = std::get<plan::MessageBatch>(*tasks_[task].move);
  absl::Status status = AwaitOnHost(task);
  status.Update(staging_.Post(MessagesOf(batch.sends, arguments),
                              MessagesOf(batch.receives, arguments)));
  if (batch.ends) status.Update(staging_.Finish());
  return status;
}

absl::Status FieldExecutable::Execute(FieldArguments arguments) {
  const std::scoped_lock lock(mutex_);
  std::vector<Memory> borrowed;
  absl::Status status = Check(arguments, borrowed);
  // No process may begin to overwrite its input if another has bad arguments.
  if (message_bytes_) status = transport_->Agree(status);
  MORPHO_RETURN_IF_ERROR(status);
  const bool traces = Logs(Topic::kTrace);
  for (int task = 0; task < std::ssize(tasks_); ++task) {
    const plan::Move* const move = tasks_[task].move;
    if (traces && move != nullptr) Log(Topic::kTrace, plan::ToString(*move));
    // After an error the messages of one exchange still go, as others wait.
    if (const auto* batch = std::get_if<plan::MessageBatch>(move)) {
      status.Update(Send(task, arguments));
      if (!batch->ends) continue;
      status = transport_->Agree(status);
      if (!status.ok()) break;
    } else if (status.ok()) {
      status = Enqueue(task, arguments);
    }
  }
  // After a failure, copies that no stream of the caller's waits for may be
  // under way.
  if (!status.ok()) Drain(arguments).IgnoreError();
  return status;
}

}  // namespace morpho::runtime
