module;

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.compiler;

import morpho.base.cancellation;
import morpho.base.forks;
import morpho.base.parallel;
import morpho.codegen;
import morpho.runtime.cache.kernel_cache;
import morpho.runtime.cache.shared_cache;
import morpho.runtime.child.compiler;
import morpho.runtime.gpu.attachments;
import morpho.runtime.gpu.code_object;
import morpho.runtime.gpu.library;
import morpho.runtime.gpu.linker;
import morpho.runtime.gpu.rocm;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

struct Compiler {
#define MORPHO_MEMBER(member, hip, cuda, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
  MORPHO_COMPILER_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
  // The name and size of its file, which tell releases apart where their
  // versions do not.
  std::string file;
  Library library;
};

bool IsAmd(std::string_view architecture) {
  return !architecture.starts_with("sm_");
}

absl::StatusOr<Compiler> LoadCompiler(bool amd) {
  MORPHO_ASSIGN_OR_RETURN(
      Library library,
      amd ? OpenHiprtc()
          : Library::Open({"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}));
  Compiler compiler = {.library = library};
#define MORPHO_BIND(member, hip, cuda, ...) \
  library.Bind(compiler.member, amd ? #hip : #cuda);
  MORPHO_COMPILER_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  MORPHO_RETURN_IF_ERROR(library.status());
  std::error_code ignored;
  const std::filesystem::path file =
      std::filesystem::canonical(library.Path(), ignored);
  compiler.file =
      absl::StrCat(file.filename().string(), " of ",
                   std::filesystem::file_size(file, ignored), " bytes");
  return compiler;
}

// A failure is not final, as a framework may yet bring the library.
absl::StatusOr<Compiler> GetCompiler(bool amd) {
  static Mutex mutex;
  static absl::NoDestructor<std::array<std::optional<Compiler>, 2>> compilers;
  const std::scoped_lock lock(mutex);
  std::optional<Compiler>& compiler = (*compilers)[amd ? 0 : 1];
  if (!compiler) {
    MORPHO_ASSIGN_OR_RETURN(compiler, LoadCompiler(amd));
  }
  return *compiler;
}

absl::StatusOr<Binary> Run(const Compiler& compiler, const std::string& source,
                           std::span<const std::string> flags,
                           const Linker* linker = nullptr) {
  const ForkGuard guard;
  std::vector<const char*> options;
  for (const std::string& flag : flags) options.push_back(flag.c_str());
  if (linker != nullptr) options.push_back("-fgpu-rdc");
  void* program = nullptr;
  Binary binary;
  const auto check = [&](int result) {
    return result == 0
               ? absl::OkStatus()
               : absl::InternalError(absl::StrCat(
                     "compiling a kernel failed: ", compiler.error_text(result),
                     "\n", binary.log));
  };
  MORPHO_RETURN_IF_ERROR(check(compiler.create(&program, source.c_str(),
                                               "morpho", 0, nullptr, nullptr)));
  const absl::Cleanup destroy = [&] { compiler.destroy(&program); };
  const int result = compiler.compile(program, static_cast<int>(options.size()),
                                      options.data());
  size_t size = 0;
  if (compiler.get_log_size(program, &size) == 0 && size > 1) {
    binary.log.resize(size);
    compiler.get_log(program, binary.log.data());
    std::erase(binary.log, '\0');
  }
  MORPHO_RETURN_IF_ERROR(check(result));
  if (linker != nullptr) {
    MORPHO_ASSIGN_OR_RETURN(binary.code, linker->Link(program));
    return binary;
  }
  MORPHO_RETURN_IF_ERROR(check(compiler.get_code_size(program, &size)));
  binary.code.resize(size);
  MORPHO_RETURN_IF_ERROR(check(compiler.get_code(program, binary.code.data())));
  return binary;
}

// hipRTC holds a lock of the whole process, so a second source goes to a child.
// If that fails for any reason, the source is compiled here, which gives the
// cause.
absl::StatusOr<Binary> RunBesideOthers(const Compiler& compiler,
                                       const std::string& source,
                                       std::span<const std::string> flags) {
  static std::atomic<int> running = 0;
  const ForkGuard guard;
  if (running++ > 0) {
    --running;
    // The child must have the same Clang, wherever this process found it.
    std::vector<std::string> libraries;
    for (const Library& each :
         Library::Loaded("libamd_comgr", "amd_comgr_get_version"))
      libraries.push_back(each.Path());
    libraries.push_back(compiler.library.Path());
    if (std::optional<std::string> code =
            CompileInChild(std::move(libraries), source, flags))
      return Binary{.code = *std::move(code)};
    MORPHO_RETURN_IF_ERROR(CheckNotCancelled());
    ++running;
  }
  const absl::Cleanup done = [] { --running; };
  return Run(compiler, source, flags);
}

// The number in front of `unit` in the assembler's report.
absl::StatusOr<int> NumberBefore(std::string_view log, std::string_view unit) {
  const std::string_view before = log.substr(0, log.find(unit));
  int number = 0;
  if (!absl::SimpleAtoi(before.substr(before.rfind(' ') + 1), &number)) {
    return absl::InternalError(absl::StrCat("the compiler reported no", unit));
  }
  return number;
}

// The last two only make a compile quicker, by up to three times, and a release
// of the compiler need not know them.
std::vector<std::string> FlagsFor(std::string_view architecture) {
  if (IsAmd(architecture)) {
    // Morpho makes its own pairs. The compiler's save at most 8% of the vector
    // instructions on gfx90a, and take up to twice the registers.
    return {absl::StrCat("--offload-arch=", architecture), "-O3",
            "-fno-slp-vectorize", "--hiprtc-no-builtin-header", "-nogpulib"};
  }
  return {absl::StrCat("--gpu-architecture=", architecture),
          "--ptxas-options=-v", "--minimal", "--no-cache"};
}

bool IsRefusalOfChip(std::string_view answer) {
  return absl::StrContains(answer, "unknown target CPU");
}

// hipRTC is only a front for a Clang in another library, which may be loaded
// privately. So that Clang is asked for its version, by a source that stops
// there. The chip is named behind hipRTC's back, because it crashes on one that
// it does not know. So is the triple, in which newer drivers name their own.
absl::StatusOr<std::string> AskClang(const Compiler& compiler,
                                     std::string_view architecture) {
  const auto ask = [&](std::span<const std::string> flags) {
    constexpr char kQuestion[] =
        "#pragma message(\"<\" \"<\" __clang_version__ \">\" \">\")\n#error\n";
    std::string answer;
    for (const size_t count : {flags.size(), flags.size() - 2}) {
      answer = Run(compiler, kQuestion, flags.first(count)).status().message();
      if (absl::StrContains(answer, "<<") || IsRefusalOfChip(answer)) break;
    }
    return answer;
  };
  const auto ask_about = [&](std::string_view chip) {
    std::vector<std::string> flags = FlagsFor("gfx906");
    flags.insert(flags.begin(),
                 {"-Xclang", "-target-cpu", "-Xclang", std::string(chip),
                  "-Xclang", "-triple", "-Xclang", "amdgcn-amd-amdhsa"});
    return ask(flags);
  };
  std::string answer = ask_about(architecture);
  // A Clang that also refuses a chip that all know has refused the question.
  if (IsRefusalOfChip(answer) && !IsRefusalOfChip(ask_about("gfx90a")))
    return absl::UnimplementedError(
        absl::StrCat("the installed hipRTC cannot compile for ", architecture));
  if (!absl::StrContains(answer, "<<")) answer = ask(FlagsFor(architecture));
  const std::vector<std::string_view> parts = absl::StrSplit(answer, "<<");
  if (parts.size() < 2) return "of unknown version";
  return std::string(parts[1].substr(0, parts[1].find(">>")));
}

absl::StatusOr<Binary> CompileAndLink(const Compiler& compiler,
                                      const std::string& source,
                                      std::string_view architecture,
                                      std::vector<std::string> callbacks) {
  if (!IsAmd(architecture))
    return absl::UnimplementedError(
        "only hipRTC links a callback that is given as code");
  MORPHO_ASSIGN_OR_RETURN(const Linker linker,
                          Linker::For(compiler.library, std::move(callbacks)));
  std::vector<std::string> flags =
      FlagsFor(linker.takes_spirv() ? "amdgcnspirv" : architecture);
  flags.resize(flags.size() - 2);
  // SPIR-V is for any chip, but the kernels have a barrier for this one.
  if (linker.takes_spirv() && architecture.starts_with("gfx12"))
    flags.emplace_back("-D__GFX12__");
  return Run(compiler, source, flags, &linker);
}

absl::StatusOr<std::string> KeyOf(const std::string& source,
                                  std::string_view architecture) {
  MORPHO_ASSIGN_OR_RETURN(const std::string name, CompilerName(architecture));
  return absl::StrCat(name, " ", absl::StrJoin(FlagsFor(architecture), " "),
                      "\n", source);
}

// A log has no zero byte in it, so in the cache one parts it from the code.
constexpr std::string_view kParting("\0", 1);

absl::StatusOr<Binary> CompileAndKeep(const std::string& key,
                                      const std::string& source,
                                      std::string_view architecture) {
  MORPHO_RETURN_IF_ERROR(CheckNotCancelled());
  const absl::Time start = absl::Now();
  MORPHO_ASSIGN_OR_RETURN(Binary binary, Compile(source, architecture));
  Log(Topic::kCompile,
      absl::StrCat(
          "compiled in ", absl::ToInt64Milliseconds(absl::Now() - start),
          " ms: ", source.size(), " bytes of source for ", architecture));
  KeepKernel(key, absl::StrCat(binary.log, kParting, binary.code));
  return binary;
}

absl::StatusOr<std::shared_ptr<const Binary>> ThroughCache(
    const std::string& key, const std::string& source,
    std::string_view architecture) {
  if (const std::optional<std::string> value = FindKernel(key)) {
    std::pair<std::string, std::string> parts =
        absl::StrSplit(*value, absl::MaxSplits(kParting, 1));
    return std::make_shared<Binary>(Binary{.code = std::move(parts.second),
                                           .log = std::move(parts.first),
                                           .cached = true});
  }
  MORPHO_ASSIGN_OR_RETURN(Binary binary,
                          CompileAndKeep(key, source, architecture));
  return std::make_shared<Binary>(std::move(binary));
}

}  // namespace

absl::StatusOr<std::string> CompilerName(std::string_view architecture) {
  MORPHO_ASSIGN_OR_RETURN(const Compiler compiler,
                          GetCompiler(IsAmd(architecture)));
  if (!IsAmd(architecture)) return compiler.file;
  static Mutex mutex;
  static absl::NoDestructor<std::map<std::string, std::string>> versions;
  const std::scoped_lock lock(mutex);
  std::string& version = (*versions)[std::string(architecture)];
  if (version.empty()) {
    MORPHO_ASSIGN_OR_RETURN(version, AskClang(compiler, architecture));
  }
  return absl::StrCat(compiler.file, ", Clang ", version);
}

absl::StatusOr<Binary> Compile(const std::string& source,
                               std::string_view architecture) {
  MORPHO_RETURN_IF_ERROR(CompilerName(architecture).status());
  MORPHO_ASSIGN_OR_RETURN(const Compiler compiler,
                          GetCompiler(IsAmd(architecture)));
  if (std::vector<std::string> callbacks = AttachmentsOf(source);
      !callbacks.empty())
    return CompileAndLink(compiler, source, architecture, std::move(callbacks));
  const std::vector<std::string> flags = FlagsFor(architecture);
  // AMD's last flag leaves out the library of its elementary functions.
  const bool links =
      IsAmd(architecture) && absl::StrContains(source, "__ocml_");
  const auto without = [&](size_t last) {
    const auto own = std::span(flags).first(flags.size() - last);
    return IsAmd(architecture) ? RunBesideOthers(compiler, source, own)
                               : Run(compiler, source, own);
  };
  absl::StatusOr<Binary> binary = without(links ? 1 : 0);
  return binary.ok() || absl::IsCancelled(binary.status()) ? binary
                                                           : without(2);
}

absl::StatusOr<Binary> CompileAgain(const std::string& source,
                                    std::string_view architecture) {
  MORPHO_ASSIGN_OR_RETURN(const std::string key, KeyOf(source, architecture));
  return CompileAndKeep(key, source, architecture);
}

absl::StatusOr<Binaries> CompileAndHold(std::span<const std::string> sources,
                                        std::string_view architecture) {
  static absl::NoDestructor<SharedCache<std::string, Binary>> known;
  Binaries binaries(sources.size());
  const auto compile = [&](int64_t index) -> absl::Status {
    const std::string& source = sources[index];
    MORPHO_ASSIGN_OR_RETURN(const std::string key, KeyOf(source, architecture));
    MORPHO_ASSIGN_OR_RETURN(binaries[index], known->Get(key, [&] {
      return ThroughCache(key, source, architecture);
    }));
    return absl::OkStatus();
  };
  MORPHO_RETURN_IF_ERROR(TryParallelFor(std::ssize(sources), compile));
  return binaries;
}

absl::StatusOr<Binary> CompileOnce(const std::string& source,
                                   std::string_view architecture) {
  MORPHO_ASSIGN_OR_RETURN(const Binaries binaries,
                          CompileAndHold({&source, 1}, architecture));
  return *binaries.front();
}

absl::StatusOr<Resources> ResourcesOf(const Binary& binary, int index,
                                      std::string_view architecture) {
  const bool amd = IsAmd(architecture);
  std::string_view log = binary.log;
  log.remove_prefix(
      std::min(log.size(), log.find(codegen::KernelSuffix(index) + "'")));
  Resources resources;
  MORPHO_ASSIGN_OR_RETURN(resources.registers,
                          amd ? KernelNote(binary.code, index, ".vgpr_count")
                              : NumberBefore(log, " registers"));
  MORPHO_ASSIGN_OR_RETURN(
      resources.scratch_bytes,
      amd ? KernelNote(binary.code, index, ".private_segment_fixed_size")
          : NumberBefore(log, " bytes stack frame"));
  return resources;
}

}  // namespace morpho::runtime
