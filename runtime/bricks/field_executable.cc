module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.field_executable;

namespace morpho::runtime {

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
  for (int task = 0; task < std::ssize(made->tasks_); ++task)
    MORPHO_RETURN_IF_ERROR(made->Prepare(task, plan));
  for (auto& [ordinal, part] : made->parts_)
    part.own_work =
        std::make_unique<WorkMemory>(*part.device, part.starts.back());
  return made;
}

absl::Status FieldExecutable::Prepare(int task, Planner plan) {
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
  if (const auto* local = std::get_if<plan::Local>(move)) {
    Part& part = parts_.at(key.first);
    MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                            plan::MakeProblem(local->description));
    MORPHO_ASSIGN_OR_RETURN(resources_[task].executable,
                            plan(*part.device, problem));
    part.starts.back() =
        std::max(part.starts.back(),
                 part.starts[plan::kWorkStores] +
                     resources_[task].executable->schedule().work_bytes());
  }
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

absl::Status FieldExecutable::Check(FieldArguments& arguments,
                                    std::vector<Memory>& borrowed) {
  for (const auto& [ordinal, given] : arguments.devices) {
    if (ordinal < -1)
      return Invalid("the execution was called off, or names the device ",
                     ordinal);
  }
  const plan::PerSide<std::vector<const void*>> sides = {
      {arguments.inputs.begin(), arguments.inputs.end()},
      {arguments.outputs.begin(), arguments.outputs.end()}};
  std::set<const void*> inputs;
  for (const plan::Side side : plan::kSides) {
    const std::string_view name = plan::NameOf(side);
    const std::vector<bool>& occupied = itinerary_.occupied[side];
    if (sides[side].size() != occupied.size())
      return Invalid("there are ", sides[side].size(), " pointers for ",
                     occupied.size(), " ", name, " bricks");
    for (size_t index = 0; index < occupied.size(); ++index) {
      if (!occupied[index]) continue;
      if (sides[side][index] == nullptr)
        return Invalid(name, " brick ", index, " is null");
      if (side == plan::Side::kInput)
        inputs.insert(sides[side][index]);
      else if (!itinerary_.in_place && inputs.contains(sides[side][index]))
        return Invalid("output brick ", index,
                       " is an input brick too, and the plan is not in place");
    }
  }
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
  if (place.store == plan::Store::kInput)
    return static_cast<std::byte*>(
               const_cast<void*>(arguments.inputs[place.index])) +
           place.offset;
  if (place.store == plan::Store::kOutput)
    return static_cast<std::byte*>(arguments.outputs[place.index]) +
           place.offset;
  const int store =
      static_cast<int>(place.store) - static_cast<int>(plan::Store::kReceived);
  return arguments.devices.at(place.device).work +
         parts_.at(place.device).starts[store] + place.offset;
}

Arguments FieldExecutable::ArgumentsOf(const plan::Local& local,
                                       const FieldArguments& arguments) const {
  const DeviceArguments& given = arguments.devices.at(local.from.device);
  const auto& starts = parts_.at(local.from.device).starts;
  const std::byte* const from = AddressOf(local.from, arguments);
  return {.input = {from, local.description.planar.input ? from : nullptr},
          .output = {AddressOf(local.to, arguments)},
          .backward = arguments.backward && !local.copies,
          .scale = local.scale,
          .stream = given.stream,
          .work = given.work + starts[plan::kWorkStores],
          .work_bytes = starts.back() - starts[plan::kWorkStores]};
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

absl::Status FieldExecutable::Execute(FieldArguments arguments) {
  const std::scoped_lock lock(mutex_);
  std::vector<Memory> borrowed;
  absl::Status status = Check(arguments, borrowed);
  const auto is_batch = [](const plan::Move& move) {
    return std::holds_alternative<plan::MessageBatch>(move);
  };
  const bool collective = std::ranges::any_of(itinerary_.moves, is_batch);
  // No process may begin to overwrite its input if another has bad arguments.
  if (collective) status = transport_->Agree(status);
  MORPHO_RETURN_IF_ERROR(status);
  for (int task = 0; task < std::ssize(tasks_); ++task) {
    if (const auto* batch =
            std::get_if<plan::MessageBatch>(tasks_[task].move)) {
      if (status.ok()) status = Drain(arguments);
      if (status.ok())
        status = staging_.Collect(MessagesOf(batch->sends, arguments),
                                  MessagesOf(batch->receives, arguments));
      status = transport_->Agree(status);
      if (!status.ok()) break;
      status = staging_.Deliver();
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
