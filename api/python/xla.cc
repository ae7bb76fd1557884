module;

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"

module morpho.api.python.xla;

import morpho.base.forks;
import morpho.runtime;

namespace morpho::python {
namespace {

// Version 0.1 of the interface, as far as Morpho uses it. Each structure begins
// with its size, and only ever gains fields.
constexpr int kMinorVersion = 1;

struct Error;
struct Context;

struct Version {
  size_t size;
  void* extensions;
  int major;
  int minor;
};

// What a handler is asked once, when it is registered.
struct MetadataExtension {
  static constexpr int kType = 1;
  struct Metadata {
    size_t size;
    Version version;
    uint32_t traits;
  };

  size_t size;
  int type;
  void* next;
  Metadata* metadata;
};

struct NewError {
  size_t size = sizeof(NewError);
  void* extensions = nullptr;
  const char* message = nullptr;
  absl::StatusCode code = {};
};

template <typename Answer>
struct Question {
  size_t size = sizeof(Question);
  void* extensions = nullptr;
  Context* context = nullptr;
  Answer answer = {};
};

struct Api {
  size_t size;
  void* extensions;
  Version version;
  void* internal;
  Error* (*create_error)(NewError*);
  void* before_stream[3];
  Error* (*get_stream)(Question<void*>*);
  void* before_ordinal[12];
  Error* (*get_ordinal)(Question<int32_t>*);
};

struct Buffer {
  size_t size;
  void* extensions;
  int type;
  void* data;
};

struct Buffers {
  size_t size;
  void* extensions;
  int64_t count;
  int* types;
  Buffer** buffers;
};

struct Attributes {
  struct Scalar {
    int type;
    int64_t* value;
  };
  struct Array {
    int type;
    size_t count;
    double* values;
  };

  size_t size;
  void* extensions;
  int64_t count;
  int* types;
  void** names;
  void** values;
};

struct CallFrame {
  size_t size;
  MetadataExtension* extension;
  const Api* api;
  Context* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

struct Registry {
  Mutex mutex;
  std::map<std::pair<int64_t, int>, std::shared_ptr<const Operation>> known;
};

Registry& TheRegistry() {
  static absl::NoDestructor<Registry> registry;
  return *registry;
}

const Operation* Find(int64_t key, int ordinal) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  const auto found = registry.known.find({key, ordinal});
  return found == registry.known.end() ? nullptr : found->second.get();
}

absl::Status Run(const CallFrame& frame, int ordinal, void* stream) {
  void** const attributes = frame.attributes.values;
  const Operation* const operation =
      Find(*static_cast<Attributes::Scalar*>(attributes[0])->value, ordinal);
  if (operation == nullptr)
    return absl::NotFoundError(
        "this program of morpho_fft.jax was compiled by another process");
  runtime::Arguments arguments = operation->fixed;
  const std::span results(frame.results.buffers, frame.results.count);
  for (const Buffer* input :
       std::span(frame.arguments.buffers, frame.arguments.count))
    arguments.input.push_back(input->data);
  for (const Buffer* output : results.first(results.size() - 1))
    arguments.output.push_back(output->data);
  if (frame.attributes.count > 1) {
    const auto& scalars = *static_cast<Attributes::Array*>(attributes[1]);
    arguments.scalars = std::span(scalars.values, scalars.count);
  }
  arguments.work = results.back()->data;
  arguments.stream = stream;
  return (ordinal < 0 ? RunOnHost : Enqueue)(*operation, arguments);
}

Error* ErrorOf(const Api& api, const char* message, absl::StatusCode code) {
  NewError error = {.message = message, .code = code};
  return api.create_error(&error);
}

template <bool kOnGpu>
Error* Handle(CallFrame* frame) {
  if (frame->extension != nullptr &&
      frame->extension->type == MetadataExtension::kType) {
    frame->extension->metadata->version = {sizeof(Version), nullptr, 0,
                                           kMinorVersion};
    frame->extension->metadata->traits = 0;
    return nullptr;
  }
  const Api& api = *frame->api;
  Question<void*> stream = {.context = frame->context};
  Question<int32_t> ordinal = {.context = frame->context, .answer = -1};
  if (kOnGpu) {
    if (Error* const error = api.get_stream(&stream)) return error;
    if (Error* const error = api.get_ordinal(&ordinal)) return error;
  }
  try {
    const absl::Status status = Run(*frame, ordinal.answer, stream.answer);
    return status.ok() ? nullptr
                       : ErrorOf(api, std::string(status.message()).c_str(),
                                 status.code());
  } catch (const std::exception& exception) {
    return ErrorOf(api, exception.what(), absl::StatusCode::kInternal);
  }
}

}  // namespace

void* XlaHandler(bool on_gpu) {
  return reinterpret_cast<void*>(on_gpu ? Handle<true> : Handle<false>);
}

void RegisterWithXla(int64_t key, int ordinal,
                     const std::shared_ptr<const Operation>& operation) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  registry.known.try_emplace({key, ordinal}, operation);
}

}  // namespace morpho::python
