// hipRTC in a child process. The child's program is a part of this library, so
// it is found however Morpho was installed or linked.

module;

#include <optional>
#include <span>
#include <string>
#include <vector>

export module morpho.runtime.child.compiler;

export namespace morpho::runtime {

// The code object of `source`, from the hipRTC that is the last of the paths
// `libraries`. Nothing if the source has an error, or no child can be started.
std::optional<std::string> CompileInChild(std::vector<std::string> libraries,
                                          const std::string& source,
                                          std::span<const std::string> flags);

}  // namespace morpho::runtime
