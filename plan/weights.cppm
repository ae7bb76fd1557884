// The fitted part of the cost model. `morpho calibrate` fits it to a card.

module;

#include <string_view>
#include <utility>

export module morpho.plan.weights;

export namespace morpho::plan {

// What each thing that is counted costs, in units that the target's rates turn
// into cycles.
struct Weights {
  // Bytes of memory for each useful byte, each segment that is read and each
  // page; and for each byte of a sector that is left unwritten, where the
  // sector must be fetched and where it was just read.
  double useful, segment, page, cold_gap, warm_gap;
  // The share of cached traffic that reaches memory anyway; its growth with the
  // square of `cache_share`, in a relay and between launches; and the share of
  // a temporary that is written back.
  double miss, relay_miss, slab_miss, write_back;
  // Bytes of last-level cache for each request that writes.
  double store_request;
  // Cycles for each request and each table byte, times the first cache's bytes.
  double request_queue, table_miss;
  // The registers that a compiler would like for each that is known, and the
  // bytes of last-level cache for each that it does not get.
  double register_demand, spill;
  // Issue slots for each operation, and fetch cycles for the square of the
  // code.
  double single_operation, double_operation, other_operation, code;
  // LDS cycles for each row of banks that is exchanged, or read from a table.
  double exchange, table;
  // Cycles: of a launch, of a unit for a relay's ticket, and of a workgroup's
  // life for its loads, its ticket, each barrier and each serial operation.
  double launch, ticket, latency, ticket_latency, barrier, serial;
  // The share of each resource's cycles that add to a workgroup's life.
  double exposed_memory, exposed_arithmetic, exposed_local;
  // The share of a life's wait for memory that a lookahead leaves.
  double lookahead;
  // What each register of a thread's data adds to the whole, as a share: it
  // leaves fewer waves to fill the gaps.
  double register_drag;
  // The share that is added at one wave to a SIMD, which leaves it idle at
  // every wait. It falls with the number of waves.
  double few_waves;

  // The instructions that packing leaves of each operation in single precision.
  double packed;
  // The share of the cache that the slabs between a pipeline's passes fill.
  // More makes its launches few and long.
  double pipeline_share;
  // The same for a slab that has its own launches, beside the input and the
  // output that flow through; and about what a pass saves for each cached side.
  double slab_share, cached_side;

  // The rest is for graphs, of which calibration times none.
  // The cycles for which a launch leaves memory idle, and arithmetic.
  double launch_gap, launch_work;
  // Issue slots for each instruction of an expression; what they grow by in a
  // tile of several rows, whose threads work out and test indices that would be
  // the workgroup's; and the share of them that lengthens a thread's life.
  double expression, several_rows, serial_share;
  // What going through LDS multiplies the time of a transform by. It is high,
  // as the model does not see that waves then wait at more barriers.
  double detour;
  // The time of a byte of sums that wait in LDS or in memory, beside that of a
  // byte of the tile.
  double lds_sum, memory_sum;
  // The instructions of a thread that a unit keeps, and the cycles for which
  // its first workgroups wait for each further one.
  double resident_code, cold_code;
  // What a sweep must gain, as the model leaves out how it finds its slices.
  double sweep_gain;

  bool operator==(const Weights&) const = default;
};

// Each of them, by its name in a profile.
inline constexpr std::pair<std::string_view, double Weights::*> kWeights[] = {
    {"useful", &Weights::useful},
    {"segment", &Weights::segment},
    {"page", &Weights::page},
    {"cold_gap", &Weights::cold_gap},
    {"warm_gap", &Weights::warm_gap},
    {"miss", &Weights::miss},
    {"relay_miss", &Weights::relay_miss},
    {"slab_miss", &Weights::slab_miss},
    {"write_back", &Weights::write_back},
    {"store_request", &Weights::store_request},
    {"request_queue", &Weights::request_queue},
    {"table_miss", &Weights::table_miss},
    {"register_demand", &Weights::register_demand},
    {"spill", &Weights::spill},
    {"single_operation", &Weights::single_operation},
    {"double_operation", &Weights::double_operation},
    {"other_operation", &Weights::other_operation},
    {"code", &Weights::code},
    {"exchange", &Weights::exchange},
    {"table", &Weights::table},
    {"launch", &Weights::launch},
    {"ticket", &Weights::ticket},
    {"latency", &Weights::latency},
    {"ticket_latency", &Weights::ticket_latency},
    {"barrier", &Weights::barrier},
    {"serial", &Weights::serial},
    {"exposed_memory", &Weights::exposed_memory},
    {"exposed_arithmetic", &Weights::exposed_arithmetic},
    {"exposed_local", &Weights::exposed_local},
    {"lookahead", &Weights::lookahead},
    {"register_drag", &Weights::register_drag},
    {"few_waves", &Weights::few_waves},
    {"packed", &Weights::packed},
    {"pipeline_share", &Weights::pipeline_share},
    {"slab_share", &Weights::slab_share},
    {"cached_side", &Weights::cached_side},
    {"launch_gap", &Weights::launch_gap},
    {"launch_work", &Weights::launch_work},
    {"expression", &Weights::expression},
    {"several_rows", &Weights::several_rows},
    {"serial_share", &Weights::serial_share},
    {"detour", &Weights::detour},
    {"lds_sum", &Weights::lds_sum},
    {"memory_sum", &Weights::memory_sum},
    {"resident_code", &Weights::resident_code},
    {"cold_code", &Weights::cold_code},
    {"sweep_gain", &Weights::sweep_gain},
};
static_assert(std::size(kWeights) * sizeof(double) == sizeof(Weights));

// Fitted on an H100.
inline constexpr Weights kNvidiaWeights = {.useful = 0.884,
                                           .segment = 15.9,
                                           .page = 24.3,
                                           .cold_gap = 1.86,
                                           .warm_gap = 0.275,
                                           .miss = 0.003,
                                           .relay_miss = 1.6,
                                           .slab_miss = 1.21,
                                           .write_back = 0.56,
                                           .store_request = 81.3,
                                           .request_queue = 263000,
                                           .table_miss = 1320,
                                           .register_demand = 1.15,
                                           .spill = 6.12,
                                           .single_operation = 1,
                                           .double_operation = 0.936,
                                           .other_operation = 1.89,
                                           .code = 9.34e-05,
                                           .exchange = 0.513,
                                           .table = 2.88,
                                           .launch = 5090,
                                           .ticket = 511,
                                           .latency = 2720,
                                           .ticket_latency = 1350,
                                           .barrier = 46.8,
                                           .serial = 1.43,
                                           .exposed_memory = 0.25,
                                           .exposed_arithmetic = 0.581,
                                           .exposed_local = 0.732,
                                           .lookahead = 0.295,
                                           .register_drag = 0.000195,
                                           .few_waves = 0.0191,
                                           .packed = 0.55,
                                           .pipeline_share = 0.5,
                                           .slab_share = 0.334,
                                           .cached_side = 0.14,
                                           .launch_gap = 5530,
                                           .launch_work = 8192,
                                           .expression = 1.78,
                                           .several_rows = 1.3,
                                           .serial_share = 0.25,
                                           .detour = 2,
                                           .lds_sum = 0.1,
                                           .memory_sum = 0.7,
                                           .resident_code = 7000,
                                           .cold_code = 12,
                                           .sweep_gain = 1.08};

// No AMD card has been timed, so these are borrowed.
inline constexpr Weights kAmdWeights = kNvidiaWeights;

}  // namespace morpho::plan
