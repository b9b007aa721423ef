#include "tensor_text.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "number_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::size_t kMostElementsShown = 256;  // enough for two along each of eight axes
constexpr std::size_t kMostListItemsShown = 8;

class ElementPrinter {
 public:
  explicit ElementPrinter(const winnow_tensor& tensor)
      : tensor_(tensor), shape_(tensor.shape, tensor.shape + tensor.rank) {}

  std::string print() {
    if (shown_count() == 0) return "[]";
    for (const std::size_t edge : {3, 2, 1}) {
      if (shown_count() > kMostElementsShown) edge_ = edge;
    }
    print_axis(0, 0);  // This pass finds the width of the widest element.
    text_.clear();
    print_axis(0, 0);
    return text_;
  }

 private:
  bool is_cut(std::size_t length) const { return edge_ != 0 && length > 2 * edge_; }

  std::size_t shown_count() const {
    std::size_t count = 1;
    for (const std::size_t length : shape_) count *= is_cut(length) ? 2 * edge_ : length;
    return count;
  }

  // `position` counts the sub-tensors that begin at this axis, in row-major order.
  void print_axis(std::size_t axis, std::size_t position) {
    if (axis == shape_.size()) {
      const std::string element = format_element(tensor_.dtype, tensor_.data, position);
      width_ = std::max(width_, element.size());
      text_.append(width_ - element.size(), ' ');
      text_ += element;
      return;
    }
    const std::size_t length = shape_[axis];
    text_ += '[';
    for (std::size_t i = 0; i < length; ++i) {
      if (i > 0) separate(axis);
      if (is_cut(length) && i == edge_) {
        text_ += "...";
        separate(axis);
        i = length - edge_;
      }
      print_axis(axis + 1, position * length + i);
    }
    text_ += ']';
  }

  void separate(std::size_t axis) {
    const std::size_t axes_left = shape_.size() - 1 - axis;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (axes_left == 0 && column + width_ + shape_.size() + 3 <= kLineWidth) {
      text_ += ", ";
    } else {
      text_ += axes_left > 1 ? ",\n\n" : ",\n";
      text_.append(axis + 1, ' ');
    }
  }

  const winnow_tensor& tensor_;
  const std::vector<std::size_t> shape_;
  std::size_t edge_ = 0;  // how many items to show at each end of an axis; 0: all
  std::size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string format_type(const winnow_tensor& tensor) {
  return format_type(winnow_tensor_info{"", tensor.dtype, tensor.rank, tensor.shape, nullptr, 0});
}

std::string format_type(const winnow_tensor_info& declaration) {
  const std::string type =
      declaration.dtype == WINNOW_NONE ? "any type" : winnow_dtype_name(declaration.dtype);
  if (declaration.rank == WINNOW_UNKNOWN) return type + ", any shape";
  std::vector<std::string> dimensions;
  for (std::int32_t axis = 0; axis < declaration.rank; ++axis) {
    const std::string label = declaration.dimension_names ? declaration.dimension_names[axis] : "";
    if (declaration.shape[axis] == WINNOW_UNKNOWN) {
      dimensions.push_back(label.empty() ? "?" : label);
    } else {
      dimensions.push_back((label.empty() ? "" : label + "=") +
                           format_number(declaration.shape[axis]));
    }
  }
  return type + " [" + join(dimensions) + "]";
}

std::string format_elements(const winnow_tensor& tensor) { return ElementPrinter(tensor).print(); }

std::string format_list(std::size_t count, const std::function<std::string(std::size_t)>& item) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(count, kMostListItemsShown); ++i) items.push_back(item(i));
  if (count > items.size()) items.emplace_back("...");
  return "[" + join(items) + "]";
}

}  // namespace winnow::cli
