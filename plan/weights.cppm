// The fitted part of the cost model. bench/calibration fits it to a card.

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

  bool operator==(const Weights&) const = default;
};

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
                                           .few_waves = 0.0191};

// No AMD card has been timed, so these are borrowed.
inline constexpr Weights kAmdWeights = kNvidiaWeights;

}  // namespace morpho::plan
