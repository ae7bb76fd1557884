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
  // The share of cached traffic that reaches memory anyway, its growth with the
  // square of `cache_share`, and the share of a temporary that is written back.
  double miss, capacity_miss, write_back;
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
  // What each register of a thread's data adds to the whole, as a share: it
  // leaves fewer waves to fill the gaps.
  double register_drag;

  bool operator==(const Weights&) const = default;
};

// Fitted on an H100.
inline constexpr Weights kNvidiaWeights = {.useful = 0.884,
                                           .segment = 19.2,
                                           .page = 23,
                                           .cold_gap = 3.05,
                                           .warm_gap = 0.602,
                                           .miss = 0.000288,
                                           .capacity_miss = 1.71,
                                           .write_back = 0.533,
                                           .store_request = 96.1,
                                           .request_queue = 157000,
                                           .table_miss = 2300,
                                           .register_demand = 1.48,
                                           .spill = 5.88,
                                           .single_operation = 1.06,
                                           .double_operation = 1.11,
                                           .other_operation = 1.11,
                                           .code = 7.95e-05,
                                           .exchange = 0.819,
                                           .table = 1.86,
                                           .launch = 4980,
                                           .ticket = 288,
                                           .latency = 2100,
                                           .ticket_latency = 1500,
                                           .barrier = 1.64,
                                           .serial = 0.863,
                                           .exposed_memory = 0.261,
                                           .exposed_arithmetic = 0.646,
                                           .exposed_local = 0.64,
                                           .register_drag = 0.000185};

// No AMD card has been timed, so these are borrowed.
inline constexpr Weights kAmdWeights = kNvidiaWeights;

}  // namespace morpho::plan
