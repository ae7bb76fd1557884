// Tells quickly whether the state that a traced function read is as it was.
// fusion/state.py makes the lists.

module;

#include <bit>
#include <cstdint>
#include <cstring>

#include "nanobind/nanobind.h"

export module morpho.api.python.guards;

namespace morpho::python {
namespace nb = nanobind;

// In the order of fusion/state.py.
enum class Guard { kItem, kAttribute, kItems, kBytes };

// An equal number or string serves as well, but for the sign of a zero.
inline bool IsSame(nb::handle now, nb::handle then) {
  if (now.is(then)) return true;
  if (!now.type().is(then.type())) return false;
  if (PyFloat_CheckExact(now.ptr()))
    return std::bit_cast<int64_t>(PyFloat_AsDouble(now.ptr())) ==
           std::bit_cast<int64_t>(PyFloat_AsDouble(then.ptr()));
  return (PyLong_CheckExact(now.ptr()) || PyUnicode_CheckExact(now.ptr())) &&
         now.equal(then);
}

// Of a dict they are each key and its value.
inline bool HasItems(nb::handle container, nb::handle items) {
  const bool is_dict = nb::isinstance<nb::dict>(container);
  if (nb::len(container) * (is_dict ? 2 : 1) != nb::len(items)) return false;
  Py_ssize_t next = 0;
  const auto is_next = [&](nb::handle item) {
    return IsSame(item, PyTuple_GetItem(items.ptr(), next++));
  };
  for (const nb::handle item : container) {
    if (!is_next(item) || (is_dict && !is_next(nb::object(container[item]))))
      return false;
  }
  return true;
}

inline bool HasBytes(nb::handle array, nb::handle bytes) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS) != 0) {
    PyErr_Clear();
    return array.attr("tobytes")().equal(bytes);
  }
  const bool same =
      view.len == PyBytes_Size(bytes.ptr()) &&
      std::memcmp(view.buf, PyBytes_AsString(bytes.ptr()), view.len) == 0;
  PyBuffer_Release(&view);
  return same;
}

// Whether each of `guards` holds. One is its kind, an owner, a key and what was
// found there, which is `absent` if nothing was.
export inline bool GuardsHold(const nb::list& guards, nb::handle absent) {
  for (const nb::handle guard : guards) {
    const auto part = [&](int index) {
      return nb::handle(PyTuple_GetItem(guard.ptr(), index));
    };
    const nb::handle owner = part(1);
    bool holds = false;
    switch (static_cast<Guard>(PyLong_AsLong(part(0).ptr()))) {
      case Guard::kItem: {
        PyObject* const item = PyDict_GetItem(owner.ptr(), part(2).ptr());
        holds = IsSame(item != nullptr ? item : absent, part(3));
        break;
      }
      case Guard::kAttribute:
        holds = IsSame(nb::getattr(owner, part(2), absent), part(3));
        break;
      case Guard::kItems:
        holds = HasItems(owner, part(3));
        break;
      case Guard::kBytes:
        holds = HasBytes(owner, part(3));
    }
    if (!holds) return false;
  }
  return true;
}

}  // namespace morpho::python
