# julia transform.jl /opt/morpho/lib/libmorpho.so.0
const morpho = ARGS[1]
check(status) = status == 0 || error(unsafe_string(@ccall morpho.morpho_last_error()::Cstring))

struct Problem  # The first members of morpho_problem; the rest keep their defaults.
    size::Csize_t; rank::Csize_t; shape::Ptr{Int64}
end

signal = ones(ComplexF32, 8, 4)
shape, bytes = reverse(collect(size(signal))), sizeof(signal)  # The slowest axis comes first.
plan, data = Ref(C_NULL), Ref(C_NULL)  # With AMDGPU.jl, `data` is the pointer of a ROCArray.
GC.@preserve shape check(@ccall morpho.morpho_plan_create(
    Problem(sizeof(Problem), 2, pointer(shape))::Ref{Problem}, plan::Ptr{Ptr{Cvoid}})::Cint)
check(@ccall morpho.morpho_memory_allocate((2 * bytes)::Csize_t, (-1)::Cint, data::Ptr{Ptr{Cvoid}})::Cint)
check(@ccall morpho.morpho_copy_to_device(data[]::Ptr{Cvoid}, signal::Ptr{Cvoid}, bytes::Csize_t, (-1)::Cint)::Cint)
check(@ccall morpho.morpho_plan_execute(plan[]::Ptr{Cvoid}, data[]::Ptr{Cvoid}, (data[] + bytes)::Ptr{Cvoid}, C_NULL::Ptr{Cvoid})::Cint)
check(@ccall morpho.morpho_copy_to_host(signal::Ptr{Cvoid}, (data[] + bytes)::Ptr{Cvoid}, bytes::Csize_t, (-1)::Cint)::Cint)
@ccall morpho.morpho_plan_destroy(plan[]::Ptr{Cvoid})::Cvoid
check(@ccall morpho.morpho_memory_free(data[]::Ptr{Cvoid})::Cint)
@assert signal[1, 1] == 32
