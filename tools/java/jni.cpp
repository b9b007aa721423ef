// The native methods of winnow/Native.java. The Java side has checked that each buffer is direct
// and holds its tensor.
#include <deque>

#include "java_values.hpp"

namespace winnow::java {
namespace {

winnow_session* session_of(jlong handle) {
  return reinterpret_cast<winnow_session*>(static_cast<std::intptr_t>(handle));
}

// The layout is a type, a shape and strides, and outlives the result.
winnow_tensor tensor_of(JNIEnv* env, jobject buffer, const std::vector<std::int64_t>& layout) {
  const std::size_t rank = layout.size() / 2;
  return {env->GetDirectBufferAddress(buffer), static_cast<winnow_dtype>(layout[0]),
          static_cast<std::int32_t>(rank), layout.data() + 1, layout.data() + 1 + rank};
}

// Holds what a winnow_attribute points to.
class StoredAttribute {
 public:
  StoredAttribute(JNIEnv* env, jobject attribute) {
    const Local<jclass> type(env, env->GetObjectClass(attribute));
    const auto id = [&](const char* name, const char* signature) {
      return unless_thrown(env, env->GetFieldID(type, name, signature));
    };
    const auto field = [&](const char* name, const char* signature) {
      return env->GetObjectField(attribute, id(name, signature));
    };
    kind_ = env->GetIntField(attribute, id("kind", "I"));
    name_ = read_bytes(env, Local<jbyteArray>(env, field("name", "[B")));
    text_ = read_bytes(env, Local<jbyteArray>(env, field("text", "[B")));
    integers_ = read_longs(env, Local<jlongArray>(env, field("integers", "[J")));
    reals_ = read_doubles(env, Local<jdoubleArray>(env, field("reals", "[D")));
    if (kind_ != WINNOW_ATTRIBUTE_TENSOR) return;
    tensor_ = tensor_of(env, Local<>(env, field("data", "Ljava/nio/ByteBuffer;")), integers_);
  }

  winnow_attribute get() const {
    const char* name = name_.c_str();
    switch (kind_) {
      case WINNOW_ATTRIBUTE_INT:
        return winnow_int(name, integers_[0]);
      case WINNOW_ATTRIBUTE_FLOAT:
        return winnow_float(name, reals_[0]);
      case WINNOW_ATTRIBUTE_BOOL:
        return winnow_bool(name, integers_[0] != 0);
      case WINNOW_ATTRIBUTE_STRING:
        return winnow_string(name, text_.c_str());
      case WINNOW_ATTRIBUTE_INTS:
        return winnow_ints(name, integers_.data(), integers_.size());
      case WINNOW_ATTRIBUTE_FLOATS:
        return winnow_floats(name, reals_.data(), reals_.size());
      default:
        return winnow_tensor_value(name, &tensor_);
    }
  }

 private:
  jint kind_;
  std::string name_;
  std::string text_;
  std::vector<std::int64_t> integers_;
  std::vector<double> reals_;
  winnow_tensor tensor_{};
};

winnow_session* session_for_graph(const Context& context, const winnow_graph* graph,
                                  const winnow_session_options& options) {
  winnow_session* session = nullptr;
  checked(winnow_session_create, context.get(), graph, &options, &session);
  return session;
}

// `name` is an operator's, or a tail's.
winnow_session* session_by_name(JNIEnv* env, const Context& context, const std::string& name,
                                bool is_tail, jobjectArray attributes,
                                const winnow_session_options& options) {
  std::deque<StoredAttribute> stored;
  std::vector<winnow_attribute> list;
  for (std::size_t i = 0; i < length_of(env, attributes); ++i)
    list.push_back(stored.emplace_back(env, element_of(env, attributes, i)).get());
  if (is_tail) {
    winnow_graph* graph = nullptr;
    checked(winnow_graph_create_for_tail, context.get(), name.c_str(), list.data(), list.size(),
            &graph);
    const std::unique_ptr<winnow_graph, void (*)(winnow_graph*)> owner(graph, winnow_graph_destroy);
    return session_for_graph(context, graph, options);
  }
  winnow_session* session = nullptr;
  checked(winnow_session_create_for_op, context.get(), name.c_str(), list.data(), list.size(),
          &options, &session);
  return session;
}

struct NewOutputs {
  JNIEnv* env;
  jobjectArray buffers;
};

// Java owns each result's memory, so no result can outlive it.
void* allocate_output(void* user_data, std::size_t index, const winnow_tensor* /*tensor*/,
                      std::size_t size) noexcept {
  const auto [env, buffers] = *static_cast<NewOutputs*>(user_data);
  if (size > INT32_MAX) {
    throw_in_java(env, WINNOW_OUT_OF_MEMORY,
                  "a result is larger than a ByteBuffer, 2 GiB; run the batch in parts");
  }
  if (env->ExceptionCheck()) return nullptr;
  try {
    const Local<jclass> type(env, env->FindClass("java/nio/ByteBuffer"));
    jmethodID allocate = unless_thrown(
        env, env->GetStaticMethodID(type, "allocateDirect", "(I)Ljava/nio/ByteBuffer;"));
    const Local<> buffer(env, env->CallStaticObjectMethod(type, allocate, static_cast<jint>(size)));
    env->SetObjectArrayElement(buffers, static_cast<jsize>(index), buffer);
    return env->GetDirectBufferAddress(unless_thrown(env, jobject{buffer}));
  } catch (const Pending&) {
    return nullptr;
  }
}

std::vector<winnow_output> callers_outputs(JNIEnv* env, jobjectArray buffers) {
  std::vector<winnow_output> outputs(length_of(env, buffers));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Local<> buffer = element_of(env, buffers, i);
    if (buffer == nullptr) continue;
    outputs[i].buffer = env->GetDirectBufferAddress(buffer);
    outputs[i].capacity = static_cast<std::size_t>(env->GetDirectBufferCapacity(buffer));
  }
  return outputs;
}

jobjectArray run(JNIEnv* env, winnow_session* session, jobjectArray data, jobjectArray layouts,
                 jobjectArray buffers) {
  std::vector<winnow_tensor> inputs(length_of(env, data));
  std::vector<std::vector<std::int64_t>> stored(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Local<> buffer = element_of(env, data, i);
    if (buffer == nullptr) continue;
    stored[i] = read_longs(env, element_of<jlongArray>(env, layouts, i));
    inputs[i] = tensor_of(env, buffer, stored[i]);
  }
  std::vector<winnow_output> outputs = callers_outputs(env, buffers);
  NewOutputs new_outputs{env, buffers};
  const winnow_run_options options{.struct_size = sizeof(options),
                                   .allocate_output = allocate_output,
                                   .allocate_output_user_data = &new_outputs};
  checked(winnow_session_run, session, inputs.data(), inputs.size(), outputs.data(), outputs.size(),
          &options);
  // A failure to allocate 0 bytes does not fail the run.
  if (env->ExceptionCheck()) throw Pending{};
  return new_objects(env, "[J", outputs.size(), [&](std::size_t i) {
    const winnow_tensor& result = outputs[i].tensor;
    std::vector<jlong> layout(result.shape, result.shape + result.rank);
    layout.insert(layout.begin(), result.dtype);
    return new_longs(env, layout);
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the JVM looks these up by name.
extern "C" {

JNIEXPORT jlong JNICALL Java_winnow_Native_create(JNIEnv* env, jclass, jbyteArray source,
                                                  jboolean is_tail, jobjectArray attributes,
                                                  jint threads, jlong memory_limit,
                                                  jboolean optimize, jint shape_variants,
                                                  jobjectArray outputs) {
  return guarded(env, [&]() -> jlong {
    const Context context(
        winnow_context_options{.struct_size = sizeof(winnow_context_options),
                               .threads = threads,
                               .memory_limit = static_cast<std::uint64_t>(memory_limit)});
    std::deque<std::string> texts;
    std::vector<const char*> names;
    for (std::size_t i = 0; i < length_of(env, outputs); ++i)
      names.push_back(
          texts.emplace_back(read_bytes(env, element_of<jbyteArray>(env, outputs, i))).c_str());
    const winnow_session_options options{sizeof(options), names.data(), names.size(),
                                         optimize == JNI_FALSE, shape_variants};
    const std::string bytes = read_bytes(env, source);
    return reinterpret_cast<std::intptr_t>(
        attributes != nullptr
            ? session_by_name(env, context, bytes, is_tail != 0, attributes, options)
            : session_for_graph(context, Graph(context, bytes.data(), bytes.size()).get(),
                                options));
  });
}

JNIEXPORT jobjectArray JNICALL Java_winnow_Native_names(JNIEnv* env, jclass, jlong session,
                                                        jboolean of_outputs) {
  return guarded(env, [&] {
    const winnow_session_info& info = *winnow_session_describe(session_of(session));
    const winnow_tensor_info* tensors = of_outputs ? info.outputs : info.inputs;
    return new_objects(env, "[B", of_outputs ? info.output_count : info.input_count,
                       [&](std::size_t i) { return new_bytes(env, tensors[i].name); });
  });
}

JNIEXPORT jobjectArray JNICALL Java_winnow_Native_run(JNIEnv* env, jclass, jlong session,
                                                      jobjectArray inputs, jobjectArray layouts,
                                                      jobjectArray outputs) {
  return guarded(env, [&] { return run(env, session_of(session), inputs, layouts, outputs); });
}

JNIEXPORT void JNICALL Java_winnow_Native_destroy(JNIEnv*, jclass, jlong session) {
  winnow_session_destroy(session_of(session));
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace winnow::java
