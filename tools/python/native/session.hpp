#pragma once

#include "python.hpp"

namespace winnow::python {

// What to expect of a run whose inputs and results are small.
enum class Effort {
  small,         // a built-in operator
  as_last_time,  // a graph or a plugin, which can do any amount of work inside
  large,         // a graph with large constants, or with many nodes
};

struct SessionHandle {
  static constexpr const char* kCapsuleName = "winnow.session";

  SessionHandle(Session created, uint64_t limit, Effort expected)
      : session(std::move(created)), info(session.info()), memory_limit(limit), effort(expected) {}

  Session session;
  const winnow_session_info& info;
  uint64_t memory_limit;
  Effort effort;
  // For Effort::as_last_time. It is only touched with the GIL held.
  bool was_long = true;
  // For Effort::small, and likewise.
  bool has_had_large_results = false;
};

// _native.pyi gives the signatures of these functions.
Reference create_session_for_op(PyObject* arguments);
Reference create_session_for_graph(PyObject* arguments);
Reference list_names(PyObject* session);
Reference memory_bytes(PyObject* session);

}  // namespace winnow::python
