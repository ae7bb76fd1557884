// Morpho's C++ API as a module. The headers document each name.

module;

#include "morpho/bricks.h"
#include "morpho/convolution.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "morpho/graph.h"
#include "morpho/group.h"
#include "morpho/process.h"

export module morpho;

export namespace morpho {
using morpho::Abs;
using morpho::AllocateMemory;
using morpho::AllocatePinnedMemory;
using morpho::IsDeviceMemory;
using morpho::Angle;
using morpho::ArrayLayout;
using morpho::Boundary;
using morpho::Conj;
using morpho::Cos;
using morpho::Equal;
using morpho::Exp;
using morpho::Expression;
using morpho::Fft;
using morpho::Graph;
using morpho::GraphPlan;
using morpho::Ifft;
using morpho::Imag;
using morpho::Irfft;
using morpho::Log;
using morpho::Maximum;
using morpho::Minimum;
using morpho::Norm;
using morpho::Operation;
using morpho::Pow;
using morpho::Real;
using morpho::Rfft;
using morpho::Sin;
using morpho::Sqrt;
using morpho::Storage;
using morpho::Tanh;
using morpho::Transform;
using morpho::Where;
using morpho::operator+;
using morpho::operator-;
using morpho::operator*;
using morpho::operator/;
using morpho::operator<;
using morpho::operator>;
using morpho::operator<=;
using morpho::operator>=;
using morpho::Basis;
using morpho::Brick;
using morpho::Callback;
using morpho::Communicator;
using morpho::Convolution;
using morpho::ConvolutionMode;
using morpho::ConvolutionProblem;
using morpho::CopyToDevice;
using morpho::CopyToHost;
using morpho::CountPlans;
using morpho::CurrentDevice;
using morpho::DeviceCount;
using morpho::DeviceExecution;
using morpho::Direction;
using morpho::Distribution;
using morpho::Domain;
using morpho::Execution;
using morpho::ExportKernelCache;
using morpho::FieldConvolution;
using morpho::FieldPlan;
using morpho::Group;
using morpho::GroupProblem;
using morpho::ImportKernelCache;
using morpho::InputType;
using morpho::kCurrentDevice;
using morpho::KernelCachePolicy;
using morpho::Layout;
using morpho::LogTopic;
using morpho::Measure;
using morpho::Member;
using morpho::MemberLayout;
using morpho::MpiCommunicator;
using morpho::Plan;
using morpho::PlanCounts;
using morpho::Precision;
using morpho::Problem;
using morpho::SetKernelCachePolicy;
using morpho::SetLogSink;
using morpho::SplitEvenly;
using morpho::Strategy;
using morpho::Synchronize;
using morpho::Version;
}  // namespace morpho
