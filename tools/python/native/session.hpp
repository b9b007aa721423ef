#pragma once

#include "python.hpp"

namespace winnow::python {

struct SessionHandle {
  static constexpr const char* kCapsuleName = "winnow.session";

  SessionHandle(Session created, uint64_t limit)
      : session(std::move(created)), info(session.info()), memory_limit(limit) {}

  Session session;
  const winnow_session_info& info;
  uint64_t memory_limit;
};

// _native.pyi gives the signatures of these functions.
Reference create_session_for_op(PyObject* arguments);
Reference create_session_for_graph(PyObject* arguments);
Reference list_names(PyObject* session);
Reference memory_bytes(PyObject* session);

}  // namespace winnow::python
