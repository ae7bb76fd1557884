// What a workgroup of a kernel that serves a group reads of its member.

module;

export module morpho.codegen.ir.record;

export namespace morpho::codegen {

// The slots of a record, of 64 bits each. The kernel's numbers follow them.
enum RecordSlot {
  // The member's first workgroup, and its transforms.
  kStartSlot,
  kLinesSlot,
  // In bytes: where it lies in the input and the output, and where its tables
  // lie from those that the kernel is given.
  kInputSlot,
  kOutputSlot,
  kTablesSlot,
  // A real number of the kernel's precision.
  kScaleSlot,
  kNumberSlots,
};

}  // namespace morpho::codegen
