#include "kernels/mode/small_labels.hpp"

#include "kernels/layout/method_choice.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mode/small_labels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

template <class T>
bool narrow(const std::byte* source, int64_t count, SmallLabelMode::Fit fit, int16_t* target) {
  const int64_t lanes = lane_count<T>();
  const hn::Rebind<uint16_t, Tag<T>> narrow_tag;
  const auto bias = splat(static_cast<T>(fit.bias));
  if (((load<T>(source) + static_cast<T>(fit.bias)) & fit.mask) != 0) return false;
  auto bits = splat(T{0});
  for (int64_t next = 0; next < count; next += lanes) {
    const int64_t i = std::min(next, count - lanes);
    prefetch(source + i * int64_t{sizeof(T)}, kPrefetchDistance);
    const auto wide = load_vector<T>(source, i);
    bits = hn::Or(bits, hn::Add(wide, bias));
    hn::StoreU(hn::TruncateTo(narrow_tag, wide), narrow_tag,
               reinterpret_cast<uint16_t*>(target) + i);
  }
  return hn::AllTrue(Tag<T>(), hn::Eq(hn::And(bits, splat(static_cast<T>(fit.mask))), splat(T{0})));
}

SmallLabelMode::Narrow choose_narrowing(int size) {
  return size == 8 ? narrow<uint64_t> : narrow<uint32_t>;
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_narrowing);

SmallLabelMode::SmallLabelMode(DType dtype)
    : dtype_(dtype),
      fit_(is_signed_integer(dtype) ? Fit{0x8000, ~uint64_t{0xFFFF}} : Fit{0, ~uint64_t{0x7FFF}}),
      narrow_(HWY_DYNAMIC_DISPATCH(choose_narrowing)(element_size(dtype))),
      transpose_(block_copy_for(sizeof(int16_t))),
      search_(Order::sorting(WINNOW_INT16, Prefer::smallest)) {}

// Below some length the pairs are too few to repay the narrowing.
bool SmallLabelMode::serves(const Lines& lines) const {
  const bool dense_rows = lines.are_rows() && lines.line_stride() == lines.length();
  return !is_float(dtype_) && lines.item_size() >= 4 && lanes() > 1 &&
         lines.batch_axis_length() >= lanes() && (dense_rows || lines.line_stride() == 1) &&
         chooses(Technique::small_labels, lines.length() >= (dense_rows ? 5 : 16));
}

void SmallLabelMode::plan(const Lines& lines, ScratchLayout& layout) {
  rows_ = layout.add<int16_t>(lines.width() * lines.length());
  columns_ = layout.add_bytes(lines.length(), staggered_pitch(2 * lines.width()));
  keys_ = layout.add<int16_t>(lines.width());
  positions_ = layout.add<int16_t>(lines.width());
}

bool SmallLabelMode::run(const Lines& lines, const Batch& batch, std::byte* positions,
                         std::byte* scratch) const {
  if (batch.count < lanes()) return false;
  const int64_t pitch = staggered_pitch(2 * batch.count);
  if (lines.line_stride() == 1) {
    for (int64_t i = 0; i < batch.length; ++i) {
      int16_t* plane = columns_.as<int16_t>(scratch + i * pitch);
      if (!narrow_(lines.segment(batch, i, i + 1).data, batch.count, fit_, plane)) return false;
    }
  } else {
    int16_t* rows = rows_.in(scratch);
    if (!narrow_(batch.data, batch.count * batch.length, fit_, rows)) return false;
    transpose_({rows_.bytes_in(scratch), batch.length, 1, batch.count, batch.length},
               columns_.in(scratch), pitch / 2);
  }
  search_.in_columns({columns_.in(scratch), pitch, batch.count, batch.length},
                     keys_.bytes_in(scratch), positions_.bytes_in(scratch));
  with_width(lines.item_size(),
             [positions, found = positions_.bytes_in(scratch), count = batch.count]<class T>(T) {
               for (int64_t line = 0; line < count; ++line)
                 store(static_cast<T>(load<int16_t>(found, line)), positions, line);
             });
  return true;
}

}  // namespace winnow::internal
#endif
