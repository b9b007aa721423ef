#include "run.hpp"

namespace winnow::python {
namespace {

// The state behind the library's allocate_output callback.
class Placement {
 public:
  Placement(Results& results, uint64_t memory_limit, bool is_long)
      : results_(results), memory_limit_(memory_limit), is_long_(is_long) {}

  static void* allocate(void* self, size_t index, const winnow_tensor* tensor, size_t size) {
    auto& placement = *static_cast<Placement*>(self);
    if (placement.failure_) return nullptr;
    try {
      return placement.place(index, *tensor, size);
    } catch (const std::exception&) {
      placement.failure_ = std::current_exception();
      return nullptr;
    }
  }

  void release_gil_if_long() {
    if (is_long_) gil_.release();
  }

  Clock::duration waited_for_gil() const { return gil_.waited(); }

  void finish() {
    gil_.acquire();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void* place(size_t index, const winnow_tensor& tensor, size_t size) {
    // The library limits only its own memory, and a few bytes of input can ask for any size.
    if (size > memory_limit_ - placed_) {
      throw Error(WINNOW_LIMIT_EXCEEDED, "results of " + std::to_string(placed_ + size) +
                                             " bytes exceed the session's memory limit of " +
                                             std::to_string(memory_limit_) +
                                             " bytes; raise the memory limit");
    }
    placed_ += size;
    void* memory = results_.place(index, tensor, size, gil_);
    is_long_ |= placed_ >= kManyResultBytes;
    release_gil_if_long();
    return memory;
  }

  Results& results_;
  uint64_t memory_limit_;
  uint64_t placed_ = 0;
  bool is_long_;
  Gil gil_;
  std::exception_ptr failure_;
};

class NewArrays final : public Results {
 public:
  explicit NewArrays(size_t count) : arrays_(count) {}

  void* place(size_t index, const winnow_tensor& tensor, size_t /*size*/, Gil& gil) override {
    gil.acquire();
    NewArray made = make_array(Layout(tensor));
    arrays_[index] = std::move(made.array);
    return made.data;
  }

  Reference take() {
    return make_list(arrays_.size(), [&](size_t i) { return Reference(arrays_[i].release()); });
  }

 private:
  std::vector<Reference> arrays_;
};

}  // namespace

// Nothing of the library's session is read after the run: without the GIL, another thread may have
// it by then.
void run_session(SessionHandle& session, const Inputs& inputs, std::span<winnow_output> outputs,
                 Results& results) {
  const bool has_many_inputs = inputs.element_count() >= kManyInputElements;
  const bool is_timed = session.effort == Effort::as_last_time && !has_many_inputs;
  const bool is_long =
      is_timed ? session.was_long : has_many_inputs || session.effort == Effort::large;
  Placement placement(results, session.memory_limit, is_long);
  const winnow_run_options options{.struct_size = sizeof(winnow_run_options),
                                   .allocate_output = Placement::allocate,
                                   .allocate_output_user_data = &placement};
  winnow_error error;
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
  placement.release_gil_if_long();
  const winnow_status status =
      winnow_session_run(session.session.get(), inputs.tensors().data(), inputs.tensors().size(),
                         outputs.data(), outputs.size(), &options, &error);
  placement.finish();
  if (status != WINNOW_OK) throw Error(status, error.message);
  if (is_timed)
    session.was_long = Clock::now() - start - placement.waited_for_gil() >= kLongRunTime;
}

Reference run_into_new_arrays(PyObject* session, PyObject* objects) {
  auto& handle = unwrap<SessionHandle>(session);
  const Inputs inputs(objects, handle.info);
  std::vector<winnow_output> outputs(handle.info.output_count);
  NewArrays results(outputs.size());
  run_session(handle, inputs, outputs, results);
  return results.take();
}

}  // namespace winnow::python
