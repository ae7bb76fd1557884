// The stand-in's hipRTC, and HIP's linker. The functions that are not here are
// found in the real library, which this one is linked with.

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "runtime/gpu/stand_in_hip.h"
#include "runtime/gpu/stand_in_state.h"
#include "runtime/gpu/symbols.h"

namespace morpho::stand_in {
namespace {

constexpr std::string_view kMagic = kSpirvMagic;

// The program that was last compiled, if that was to SPIR-V.
thread_local void* spirv_program = nullptr;

template <typename... Arguments>
int CallReal(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(
      dlsym(dlopen("libhiprtc.so.6", RTLD_LAZY), name))(arguments...);
}

}  // namespace

extern "C" {

int hiprtcCompileProgram(void* program, int count, const char** given) {
  constexpr int kCompilationError = 6;
  std::vector<const char*> options(given, given + count);
  const auto find = [&](std::string_view option) {
    return std::ranges::find(options, option);
  };
  spirv_program = nullptr;
  if (const auto spirv = find("--offload-arch=amdgcnspirv");
      spirv != options.end()) {
    *spirv = "--offload-arch=gfx942";
    spirv_program = program;
  }
  // A question to the compiler is not counted.
  if (const auto chip = find("-target-cpu"); chip != options.end()) {
    const Record::Refused refused = TheRecord().refused_chips;
    if (refused == Record::Refused::kAll ||
        (refused == Record::Refused::kUnlessTripleIsGiven &&
         find("amdgcn-amd-amdhsa") == options.end()))
      chip[2] = "refused";
  } else {
    ++TheRecord().compiles;
    const bool retry =
        TheRecord().failed == "compile" && TheRecord().calls_until_failure == 0;
    if (retry || FailsNow("compile")) return kCompilationError;
  }
  return CallReal("hiprtcCompileProgram", program, count, options.data());
}

int hiprtcGetBitcodeSize(void* program, size_t* size) {
  const int result = CallReal("hiprtcGetBitcodeSize", program, size);
  if (program == spirv_program) *size += kMagic.size();
  return result;
}

int hiprtcGetBitcode(void* program, char* code) {
  if (program == spirv_program) code += kMagic.copy(code, kMagic.size());
  return CallReal("hiprtcGetBitcode", program, code);
}

int hipLinkCreate(unsigned count, int* options, void** values, void** link) {
  return CallReal("hiprtcLinkCreate", count, options, values, link);
}

int hipLinkAddData(void* link, int type, void* code, size_t size,
                   const char* name, unsigned count, int* options,
                   void** values) {
  char* const bytes = static_cast<char*>(code);
  if (const int error =
          Require(type == runtime::kSpirvInput &&
                      std::string_view(bytes, size).starts_with(kMagic),
                  "every input is SPIR-V"))
    return error;
  return CallReal("hiprtcLinkAddData", link, runtime::kBitcodeInput,
                  bytes + kMagic.size(), size - kMagic.size(), name, count,
                  options, values);
}

int hipLinkComplete(void* link, void** code, size_t* size) {
  return CallReal("hiprtcLinkComplete", link, code, size);
}

int hipLinkDestroy(void* link) { return CallReal("hiprtcLinkDestroy", link); }

}  // extern "C"

}  // namespace morpho::stand_in
