#include <algorithm>
#include <iterator>

#include "translation.hpp"

namespace winnow::from_onnx {
namespace {

struct ElementType {
  winnow_dtype dtype;
  const char* foreign_name = nullptr;
};

// By their numbers in TensorProto.DataType.
constexpr ElementType kElementTypes[] = {{WINNOW_NONE, "undefined"},
                                         {WINNOW_FLOAT32},
                                         {WINNOW_UINT8},
                                         {WINNOW_INT8},
                                         {WINNOW_UINT16},
                                         {WINNOW_INT16},
                                         {WINNOW_INT32},
                                         {WINNOW_INT64},
                                         {WINNOW_NONE, "string"},
                                         {WINNOW_BOOL},
                                         {WINNOW_FLOAT16},
                                         {WINNOW_FLOAT64},
                                         {WINNOW_UINT32},
                                         {WINNOW_UINT64},
                                         {WINNOW_NONE, "complex64"},
                                         {WINNOW_NONE, "complex128"},
                                         {WINNOW_BFLOAT16},
                                         {WINNOW_NONE, "float8e4m3fn"},
                                         {WINNOW_NONE, "float8e4m3fnuz"},
                                         {WINNOW_NONE, "float8e5m2"},
                                         {WINNOW_NONE, "float8e5m2fnuz"},
                                         {WINNOW_NONE, "uint4"},
                                         {WINNOW_NONE, "int4"},
                                         {WINNOW_NONE, "float4e2m1"},
                                         {WINNOW_NONE, "float8e8m0"},
                                         {WINNOW_NONE, "uint2"},
                                         {WINNOW_NONE, "int2"},
                                         {WINNOW_NONE, "float6e2m3"},
                                         {WINNOW_NONE, "float6e3m2"}};

bool is_known(std::int64_t element_type) {
  return element_type >= 0 && element_type < std::ssize(kElementTypes);
}

}  // namespace

winnow_dtype dtype_of_element(std::int64_t element_type) {
  return is_known(element_type) ? kElementTypes[element_type].dtype : WINNOW_NONE;
}

std::int32_t element_of_dtype(winnow_dtype dtype) {
  const auto* found = std::ranges::find(kElementTypes, dtype, &ElementType::dtype);
  return static_cast<std::int32_t>(found - kElementTypes);
}

std::string element_name(std::int64_t element_type) {
  if (!is_known(element_type)) return "number " + std::to_string(element_type);
  const ElementType& type = kElementTypes[element_type];
  return type.dtype == WINNOW_NONE ? type.foreign_name : winnow_dtype_name(type.dtype);
}

}  // namespace winnow::from_onnx
