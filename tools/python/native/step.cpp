#include "step.hpp"

#include <structmember.h>

#include <algorithm>

#include "run.hpp"

namespace winnow::python {
namespace {

// One output's memory, kept from call to call. It lies in an array of bytes, so views handed out
// stay safe to read after the step has outgrown it or is gone.
class OutputBuffer {
 public:
  void* place(const winnow_tensor& tensor, size_t size, Gil& gil) {
    if (data_ == nullptr || size > capacity_) {
      gil.acquire();
      grow(std::max(size, capacity_ + capacity_ / 2));
    }
    layout_ = Layout(tensor);
    return data_;
  }

  Reference view() const { return make_view(layout_, storage_.get(), offset_); }

 private:
  static constexpr size_t kCacheLine = 64;

  void grow(size_t capacity) {
    const auto length = static_cast<int64_t>(capacity + kCacheLine);
    NewArray made = make_array(Layout({nullptr, WINNOW_UINT8, 1, &length}));
    storage_ = std::move(made.array);
    offset_ = -reinterpret_cast<uintptr_t>(made.data) % kCacheLine;
    data_ = made.data + offset_;
    capacity_ = capacity;
  }

  Reference storage_;
  size_t offset_ = 0;
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
  Layout layout_;
};

class Step final : public Results {
 public:
  Step(PyObject* session, PyObject* objects)
      : session_capsule_(Reference::share(session)),
        objects_(Reference::share(objects)),
        session_(unwrap<SessionHandle>(session)),
        inputs_(objects, session_.info),
        outputs_(session_.info.output_count),
        buffers_(outputs_.size()) {}

  void run() {
    const Use use(*this);
    has_results_ = false;
    inputs_.refresh();
    run_session(session_, inputs_, outputs_, *this);
    has_results_ = true;
  }

  Reference results() {
    const Use use(*this);
    if (!has_results_) {
      throw Error(WINNOW_INVALID_ARGUMENT,
                  "the step has no outputs: it was not called yet, or its last call failed");
    }
    return make_list(buffers_.size(), [&](size_t i) { return buffers_[i].view(); });
  }

  void* place(size_t index, const winnow_tensor& tensor, size_t size, Gil& gil) override {
    return buffers_[index].place(tensor, size, gil);
  }

  PyObject* objects() const { return objects_.get(); }

 private:
  // Keeps other threads out. The flag is only touched with the GIL held.
  class Use {
   public:
    explicit Use(Step& step) : in_use_(step.in_use_) {
      if (std::exchange(in_use_, true)) {
        throw Error(WINNOW_INVALID_ARGUMENT,
                    "the step is already running; each thread needs its own session");
      }
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { in_use_ = false; }

   private:
    bool& in_use_;
  };

  Reference session_capsule_;
  Reference objects_;
  SessionHandle& session_;
  Inputs inputs_;
  std::vector<winnow_output> outputs_;
  std::vector<OutputBuffer> buffers_;
  bool in_use_ = false;
  bool has_results_ = false;
};

struct StepObject {
  PyObject base;
  vectorcallfunc call;
  Step* step;
};

// The reference lasts as long as the process.
PyTypeObject* step_type = nullptr;

Step*& step_of(PyObject* self) { return reinterpret_cast<StepObject*>(self)->step; }

PyObject* call_step(PyObject* self, PyObject* const* /*arguments*/, size_t count,
                    PyObject* keywords) {
  if ((count & ~PY_VECTORCALL_ARGUMENTS_OFFSET) != 0 ||
      (keywords != nullptr && PyTuple_Size(keywords) != 0)) {
    PyErr_SetString(PyExc_TypeError, "a step takes no arguments; it reads those given to bind()");
    return nullptr;
  }
  return guarded([&] {
    step_of(self)->run();
    return Reference::share(Py_None);
  });
}

PyObject* get_outputs(PyObject* self, void* /*closure*/) {
  return guarded([&] { return step_of(self)->results(); });
}

// An input may refer to its own step. Only a mutable object can close such a cycle, and clearing
// that object opens it, so the step needs no tp_clear.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (step_of(self) != nullptr) Py_VISIT(step_of(self)->objects());
  return 0;
}

void deallocate(PyObject* self) {
  PyObject_GC_UnTrack(self);
  delete step_of(self);
  PyObject_GC_Del(self);
  Py_DECREF(step_type);
}

}  // namespace

Reference create_step_type() {
  static char summary[] = "A session bound to its inputs. Call it to run; see Session.bind.";
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(StepObject, call), READONLY}, {}};
  static PyGetSetDef properties[] = {
      {"outputs", get_outputs, nullptr, "The latest results. The next call overwrites them."}, {}};
  static PyType_Slot slots[] = {{Py_tp_doc, summary},
                                {Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                {}};
  static PyType_Spec specification = {"winnow.Step", sizeof(StepObject), 0,
                                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC |
                                          Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                                          Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                      slots};
  Reference type(PyType_FromSpec(&specification));
  step_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type.get()));
  return type;
}

Reference bind(PyObject* arguments) {
  PyObject* session = nullptr;
  PyObject* objects = nullptr;
  unpack(arguments, "OO", &session, &objects);
  auto step = std::make_unique<Step>(session, objects);
  Reference self(PyType_GenericAlloc(step_type, 0));
  reinterpret_cast<StepObject*>(self.get())->call = call_step;
  step_of(self.get()) = step.release();
  return self;
}

}  // namespace winnow::python
