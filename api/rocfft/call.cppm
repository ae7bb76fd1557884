// What every function of rocfft.h does on its way out.

module;

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "rocfft/rocfft.h"

export module morpho.rocfft.call;

import morpho.rocfft.logs;

export namespace morpho::rocfft {

// A status of rocFFT's, and why, which only the trace can tell.
struct Outcome {
  // NOLINTBEGIN(google-explicit-constructor): a function returns any of them.
  Outcome(rocfft_status status = rocfft_status_success,
          std::string_view cause = "")
      : status(status), cause(cause) {}
  Outcome(const absl::Status& status)
      : Outcome(status.ok() ? rocfft_status_success : rocfft_status_failure,
                status.message()) {}
  // NOLINTEND(google-explicit-constructor)

  rocfft_status status;
  std::string cause;
};

// The outcome of a null pointer where one is needed.
inline Outcome NullArgument() {
  return {rocfft_status_invalid_arg_value, "an argument is null"};
}

// Runs `body`, lets no exception out, and traces the call. `arguments` are
// names and values in turn.
template <typename Body, typename... Arguments>
rocfft_status Call(std::string_view function, Body body,
                   const Arguments&... arguments) noexcept try {
  const Outcome outcome = body();
  if (!Logs(Layer::kTrace)) return outcome.status;
  std::string line(function);
  [[maybe_unused]] const auto append = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_pointer_v<Value>) {
      absl::StrAppendFormat(&line, ",%p", static_cast<const void*>(value));
    } else {
      absl::StrAppend(&line, ",", value);
    }
  };
  (append(arguments), ...);
  if (outcome.status != rocfft_status_success) {
    absl::StrAppend(
        &line, ",status,", outcome.status, ",cause,",
        absl::StrReplaceAll(outcome.cause, {{",", ";"}, {"\n", " "}}));
  }
  Log(Layer::kTrace, line);
  return outcome.status;
} catch (const std::exception&) {
  return rocfft_status_failure;
}

// The two functions that every kind of object has.
template <typename Object>
rocfft_status Create(std::string_view function, Object** object) {
  return Call(
      function,
      [&] {
        if (object == nullptr) return NullArgument();
        *object = new Object;
        return Outcome();
      },
      "object", object);
}

template <typename Object>
rocfft_status Destroy(std::string_view function, Object* object) {
  const rocfft_status status =
      Call(function, [] { return Outcome(); }, "object", object);
  delete object;
  return status;
}

}  // namespace morpho::rocfft
