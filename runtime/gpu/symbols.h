// Everything that Morpho assumes of the vendors' libraries, which it loads at
// run time and builds without. hip_abi_test checks the HIP column against HIP's
// own headers. Handles, device pointers and enumerations are void* and int
// here.

#ifndef MORPHO_RUNTIME_GPU_SYMBOLS_H_
#define MORPHO_RUNTIME_GPU_SYMBOLS_H_

#include <cstddef>
#include <cstdint>

// clang-format off

// X(member, HIP's name, CUDA's name, type)
#define MORPHO_DRIVER_FUNCTIONS(X) \
  X(initialize, hipInit, cuInit, int(unsigned)) \
  X(get_version, hipRuntimeGetVersion, cuDriverGetVersion, int(int*)) \
  X(count_devices, hipGetDeviceCount, cuDeviceGetCount, int(int*)) \
  X(can_access_peer, hipDeviceCanAccessPeer, cuDeviceCanAccessPeer, int(int*, int, int)) \
  X(get_attribute, hipDeviceGetAttribute, cuDeviceGetAttribute, int(int*, int, int)) \
  X(get_name, hipDeviceGetName, cuDeviceGetName, int(char*, int, int)) \
  X(get_memory, hipDeviceTotalMem, cuDeviceTotalMem_v2, int(size_t*, int)) \
  X(allocate, hipMalloc, cuMemAlloc_v2, int(void**, size_t)) \
  X(free, hipFree, cuMemFree_v2, int(void*)) \
  X(allocate_pinned, hipHostMalloc, cuMemHostAlloc, int(void**, size_t, unsigned)) \
  X(free_pinned, hipHostFree, cuMemFreeHost, int(void*)) \
  X(describe_pointer, hipPointerGetAttribute, cuPointerGetAttribute, int(void*, int, void*)) \
  X(upload, hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, int(void*, const void*, size_t, void*)) \
  X(download, hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, int(void*, const void*, size_t, void*)) \
  X(copy, hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, int(void*, const void*, size_t, void*)) \
  X(fill_words, hipMemsetD32Async, cuMemsetD32Async, int(void*, int, size_t, void*)) \
  X(create_stream, hipStreamCreateWithFlags, cuStreamCreate, int(void**, unsigned)) \
  X(destroy_stream, hipStreamDestroy, cuStreamDestroy_v2, int(void*)) \
  X(synchronize_stream, hipStreamSynchronize, cuStreamSynchronize, int(void*)) \
  X(exchange_capture_mode, hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, int(int*)) \
  X(describe_capture, hipStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2, int(void*, int*, uint64_t*, void**, const void**, size_t*)) \
  X(begin_capture, hipStreamBeginCapture, cuStreamBeginCapture_v2, int(void*, int)) \
  X(end_capture, hipStreamEndCapture, cuStreamEndCapture, int(void*, void**)) \
  X(destroy_graph, hipGraphDestroy, cuGraphDestroy, int(void*)) \
  X(instantiate_graph, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, int(void**, void*, uint64_t)) \
  X(destroy_instance, hipGraphExecDestroy, cuGraphExecDestroy, int(void*)) \
  X(launch_instance, hipGraphLaunch, cuGraphLaunch, int(void*, void*)) \
  X(create_event, hipEventCreateWithFlags, cuEventCreate, int(void**, unsigned)) \
  X(destroy_event, hipEventDestroy, cuEventDestroy_v2, int(void*)) \
  X(record_event, hipEventRecord, cuEventRecord, int(void*, void*)) \
  X(await_event, hipStreamWaitEvent, cuStreamWaitEvent, int(void*, void*, unsigned)) \
  X(query_event, hipEventQuery, cuEventQuery, int(void*)) \
  X(synchronize_event, hipEventSynchronize, cuEventSynchronize, int(void*)) \
  X(elapsed_time, hipEventElapsedTime, cuEventElapsedTime, int(float*, void*, void*)) \
  X(load_module, hipModuleLoadData, cuModuleLoadData, int(void**, const void*)) \
  X(unload_module, hipModuleUnload, cuModuleUnload, int(void*)) \
  X(get_function, hipModuleGetFunction, cuModuleGetFunction, int(void**, void*, const char*)) \
  X(launch, hipModuleLaunchKernel, cuLaunchKernel, int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**))

// The same for those that the headers of ROCm 5.2 lack.
#define MORPHO_USER_OBJECT_FUNCTIONS(X) \
  X(create_user_object, hipUserObjectCreate, cuUserObjectCreate, int(void**, void*, void (*)(void*), unsigned, unsigned)) \
  X(give_user_object, hipGraphRetainUserObject, cuGraphRetainUserObject, int(void*, void*, unsigned, unsigned))

// X(member, name, type), for what only one vendor has.
#define MORPHO_HIP_FUNCTIONS(X) \
  X(hip_error_text, hipGetErrorString, const char*(int)) \
  X(get_device, hipGetDevice, int(int*)) \
  X(set_device, hipSetDevice, int(int)) \
  X(enable_peer_device, hipDeviceEnablePeerAccess, int(int, unsigned)) \
  X(peek_error, hipPeekAtLastError, int()) \
  X(clear_error, hipGetLastError, int()) \
  X(get_properties, hipGetDevicePropertiesR0000, int(void*, int))

#define MORPHO_CUDA_FUNCTIONS(X) \
  X(cuda_error_text, cuGetErrorString, int(int, const char**)) \
  X(get_context, cuCtxGetCurrent, int(void**)) \
  X(set_context, cuCtxSetCurrent, int(void*)) \
  X(get_context_device, cuCtxGetDevice, int(int*)) \
  X(retain_context, cuDevicePrimaryCtxRetain, int(void**, int)) \
  X(get_context_version, cuCtxGetApiVersion, int(void*, unsigned*)) \
  X(enable_peer_context, cuCtxEnablePeerAccess, int(void*, unsigned)) \
  X(set_function_attribute, cuFuncSetAttribute, int(void*, int, int))

// X(member, hipRTC's name, NVRTC's name, type)
#define MORPHO_COMPILER_FUNCTIONS(X) \
  X(error_text, hiprtcGetErrorString, nvrtcGetErrorString, const char*(int)) \
  X(create, hiprtcCreateProgram, nvrtcCreateProgram, int(void**, const char*, const char*, int, const char**, const char**)) \
  X(destroy, hiprtcDestroyProgram, nvrtcDestroyProgram, int(void**)) \
  X(compile, hiprtcCompileProgram, nvrtcCompileProgram, int(void*, int, const char**)) \
  X(get_log_size, hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, int(void*, size_t*)) \
  X(get_log, hiprtcGetProgramLog, nvrtcGetProgramLog, int(void*, char*)) \
  X(get_code_size, hiprtcGetCodeSize, nvrtcGetCUBINSize, int(void*, size_t*)) \
  X(get_code, hiprtcGetCode, nvrtcGetCUBIN, int(void*, char*))

// X(member, name, type), for a program that is to be linked. The headers of ROCm 5.2 lack them.
#define MORPHO_BITCODE_FUNCTIONS(X) \
  X(get_bitcode_size, hiprtcGetBitcodeSize, int(void*, size_t*)) \
  X(get_bitcode, hiprtcGetBitcode, int(void*, char*))

// X(member, hipRTC's name, HIP's name, type), for their linkers. HIP has one from ROCm 6.4 on.
#define MORPHO_LINKER_FUNCTIONS(X) \
  X(create_link, hiprtcLinkCreate, hipLinkCreate, int(unsigned, int*, void**, void**)) \
  X(add_to_link, hiprtcLinkAddData, hipLinkAddData, int(void*, int, void*, size_t, const char*, unsigned, int*, void**)) \
  X(complete_link, hiprtcLinkComplete, hipLinkComplete, int(void*, void**, size_t*)) \
  X(destroy_link, hiprtcLinkDestroy, hipLinkDestroy, int(void*))

// X(member, name, type), for HSA's runtime, on which HIP's is built. Its handles are 64-bit.
#define MORPHO_HSA_FUNCTIONS(X) \
  X(for_each_agent, hsa_iterate_agents, int(int (*)(uint64_t, void*), void*)) \
  X(describe_agent, hsa_agent_get_info, int(uint64_t, int, void*))

// X(member, HIP's name, HIP's value, CUDA's value)
#define MORPHO_DRIVER_CONSTANTS(X) \
  X(out_of_memory, hipErrorOutOfMemory, 2, 2) \
  X(not_initialized, hipErrorNotInitialized, 3, 3) \
  X(no_device, hipErrorNoDevice, 100, 100) \
  X(not_ready, hipErrorNotReady, 600, 600) \
  X(non_blocking, hipStreamNonBlocking, 1, 1) \
  X(untimed, hipEventDisableTiming, 2, 2) \
  X(portable, hipHostMallocPortable, 1, 1) \
  X(relaxed_capture, hipStreamCaptureModeRelaxed, 2, 2) \
  X(global_capture, hipStreamCaptureModeGlobal, 0, 0) \
  X(capturing, hipStreamCaptureStatusActive, 1, 1) \
  X(memory_type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, 2, 2) \
  X(buffer_id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, 7, 7) \
  X(integrated, hipDeviceAttributeIntegrated, 16, 18) \
  X(pci_domain, hipDeviceAttributePciDomainID, 69, 50) \
  X(pci_bus, hipDeviceAttributePciBusId, 67, 33) \
  X(pci_device, hipDeviceAttributePciDeviceId, 68, 34) \
  X(wave_size, hipDeviceAttributeWarpSize, 87, 10) \
  X(group_lds_bytes, hipDeviceAttributeMaxSharedMemoryPerBlock, 74, 97) \
  X(unit_threads, hipDeviceAttributeMaxThreadsPerMultiProcessor, 57, 39) \
  X(units, hipDeviceAttributeMultiprocessorCount, 63, 16) \
  X(cache_bytes, hipDeviceAttributeL2CacheSize, 19, 38)

// clang-format on

namespace morpho::runtime {

// HIP's device properties in the layout called R0000, which every release from
// ROCm 6 on keeps.
inline constexpr size_t kHipPropertiesBytes = 792;
inline constexpr size_t kHipArchitectureOffset = 396;

// The same in both: hipUserObjectNoDestructorSync and hipGraphUserObjectMove.
inline constexpr unsigned kUnsynchronizedDestructor = 1;
inline constexpr unsigned kMoveUserObject = 1;

// CU_MEMORYTYPE_DEVICE, and from ROCm 6 on hipMemoryTypeDevice.
inline constexpr int kDeviceMemoryType = 2;

// What the linkers are given.
inline constexpr int kBitcodeInput = 100;
inline constexpr int kBundledBitcodeInput = 101;
inline constexpr int kSpirvInput = 103;

// What HSA tells of an agent: its four levels of cache, its PCI address, and
// its dies.
inline constexpr int kHsaCacheSizes = 18;
inline constexpr int kHsaBusDeviceFunction = 0xA006;
inline constexpr int kHsaDomain = 0xA00F;
inline constexpr int kHsaDies = 0xA111;

// What a start may also return where there is no GPU: hipErrorInvalidDevice,
// and CUDA_ERROR_STUB_LIBRARY.
inline constexpr int kHipInvalidDevice = 101;
inline constexpr int kCudaStubLibrary = 34;

// The first HIP whose graphs' instances hold their user objects, as
// hipRuntimeGetVersion gives it.
inline constexpr int kHipWithHoldingInstances = 60200000;

inline constexpr int kCudaMajorVersion = 75;
inline constexpr int kCudaMinorVersion = 76;
inline constexpr int kCudaUnitLds = 81;
inline constexpr int kCudaUnitRegisters = 82;
inline constexpr int kCudaMaxDynamicLds = 8;

}  // namespace morpho::runtime

#endif  // MORPHO_RUNTIME_GPU_SYMBOLS_H_
