#include "tails/head.hpp"

#include "base/arithmetic.hpp"

namespace winnow::internal::tails {
namespace {

constexpr size_t kMostLevels = 16;

// The numbers of the fields that one tensor holds.
using Held = Vector<size_t>;

Message names_of(std::span<const Field> fields) {
  Message names;
  for (const Field& field : fields) names.add_item(field.name);
  return names;
}

// "boxes+scores,masks" is two tensors.
Vector<Held> parse_tensors(std::string_view text, std::span<const Field> fields,
                           const Allocator& allocator) {
  Vector<Held> tensors(allocator);
  if (text == "together" || text == "apart") {
    for (size_t field = 0; field < fields.size(); ++field) {
      if (field == 0 || text == "apart") tensors.emplace_back(allocator);
      tensors.back().push_back(field);
    }
    return tensors;
  }
  Vector<bool> is_held(fields.size(), false, allocator);
  bool is_valid = true;
  for (const std::string_view tensor : split(text, ',', allocator)) {
    tensors.emplace_back(allocator);
    for (const std::string_view name : split(tensor, '+', allocator)) {
      const auto found =
          std::ranges::find_if(fields, [&](const Field& f) { return name == f.name; });
      const auto field = static_cast<size_t>(found - fields.begin());
      is_valid = is_valid && field < fields.size() && !is_held[field];
      if (!is_valid) break;
      is_held[field] = true;
      tensors.back().push_back(field);
    }
  }
  if (!is_valid || std::ranges::count(is_held, false) > 0) {
    reject(
        "tensors must be together, apart, or name each of these once, with + within a tensor and "
        "a comma between tensors: %s",
        names_of(fields).c_str());
  }
  return tensors;
}

// [rows, candidates]: x, y, the stride, and any anchor's width and height. Only constants go in, so
// a session computes it once, and the graph's file need not hold it.
Value level_table(Sketch& g, const Grid::Level& level, double offset) {
  const Places& places = level.places;
  const auto along = [&](int axis) {
    const Value cells = g.counting(g.real(static_cast<double>(places.cells[axis])));
    return g.mul(g.add(cells, g.real(offset)), g.real(level.spacing[axis]));
  };
  // The axes are the row of the table, the anchor, y and x.
  const Shape one_row{1, places.anchors, places.cells[0], places.cells[1]};
  Vector<Value> rows({g.expand(along(1), one_row), g.expand(g.unsqueeze(along(0), 1), one_row),
                      g.expand(g.real(static_cast<double>(level.stride)), one_row)},
                     g.allocator());
  if (!level.anchor_sizes.empty()) {
    const Value sizes = g.constant(WINNOW_FLOAT32, {places.anchors, 2, 1, 1}, level.anchor_sizes);
    rows.push_back(g.expand(g.transpose(sizes, {1, 0, 2, 3}), one_row));
  }
  const Value table = g.concat(rows, 0);
  return g.reshape(places.anchors_lead ? table : g.transpose(table, {0, 2, 3, 1}),
                   {-1, places.count()});
}

}  // namespace

Grid::Grid(const Shape& input_size, std::span<const int64_t> strides, const Allocator& allocator)
    : levels(allocator) {
  if (strides.size() > kMostLevels)
    reject("strides has %zu entries, but the limit is %zu", strides.size(), kMostLevels);
  for (const int64_t stride : strides) {
    if (std::ranges::count(strides, stride) > 1)
      reject("strides has %" PRId64 " twice; give it once, with all its anchors", stride);
    levels.push_back(
        {stride, {{divide_up(input_size[0], stride), divide_up(input_size[1], stride)}}, {}});
  }
}

void Grid::set_anchors(std::span<const int64_t> per_cell, std::span<const double> sizes,
                       bool anchors_lead) {
  if (per_cell.size() != 1 && per_cell.size() != levels.size())
    reject("anchors_per_cell has %zu entries, but needs 1, or 1 for each stride", per_cell.size());
  size_t needed = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    Level& level = levels[i];
    level.places.anchors = per_cell[std::min(i, per_cell.size() - 1)];
    level.places.anchors_lead = anchors_lead;
    const auto count = static_cast<size_t>(2 * level.places.anchors);
    if (needed + count <= sizes.size()) level.anchor_sizes = sizes.subspan(needed, count);
    needed += count;
  }
  if (!sizes.empty() && sizes.size() != needed) {
    reject(
        "anchors has %zu numbers, but needs %zu: a width and a height for each anchor of each "
        "stride",
        sizes.size(), needed);
  }
}

void Grid::spread_over(const Shape& input_size) {
  for (Level& level : levels) {
    for (const int axis : {0, 1}) {
      level.spacing[axis] = static_cast<double>(input_size[axis]) /
                            static_cast<double>(level.places.cells[axis] * level.stride);
    }
  }
}

int64_t Grid::candidate_count() const {
  int64_t count = 0;
  for (const Level& level : levels) count += level.places.count();
  return levels.empty() ? WINNOW_UNKNOWN : count;
}

Cells::Cells(Sketch& sketch, const Grid& grid, double offset, Value candidates) {
  Vector<Value> tables(sketch.allocator());
  for (const Grid::Level& level : grid.levels) tables.push_back(level_table(sketch, level, offset));
  const Value columns = sketch.gather(sketch.concat(tables, 1), candidates, 1);
  position = sketch.slice(columns, 0, 0, 2);
  stride = sketch.slice(columns, 0, 2, 3);
  if (!grid.levels[0].anchor_sizes.empty()) anchor_size = sketch.slice(columns, 0, 3, 5);
}

Head::Head(RawTensors& raw, Sketch& sketch, const Grid& grid, bool is_joined,
           std::span<const Field> fields, std::string_view tensors)
    : sketch_(sketch),
      fields_(sketch.allocator()),
      lengths_(sketch.allocator()),
      parts_(sketch.allocator()),
      tensors_(sketch.allocator()) {
  for (const Field& field : fields) {
    if (field.channels > 0) fields_.push_back(field);
  }
  const Grid::Level list{0, {{grid.candidate_count()}}, {}};
  const std::span<const Grid::Level> levels =
      is_joined || grid.levels.empty() ? std::span(&list, 1) : std::span(grid.levels);
  for (const Grid::Level& level : levels) lengths_.push_back(level.places.count());
  parts_.resize(fields_.size() * levels.size());
  const Vector<Held> held = parse_tensors(tensors, fields_, sketch.allocator());
  for (size_t part = 0; part < levels.size(); ++part) {
    for (const Held& tensor : held)
      declare_tensor(raw, tensor, held.size() == 1, part, levels[part]);
  }
}

void Head::declare_tensor(RawTensors& raw, std::span<const size_t> held, bool is_only, size_t part,
                          const Grid::Level& level) {
  Message name;
  if (is_only) name.add("head");
  if (!is_only) name.add("raw_%s", fields_[held[0]].name);
  if (lengths_.size() > 1) name.add("_%" PRId64, level.stride);
  int64_t channels = 0;
  for (const size_t field : held) channels += fields_[field].channels;
  const Channels& tensor = tensors_.emplace_back(raw.declare(name.c_str(), channels, level.places));
  int64_t begin = 0;
  for (const size_t field : held) {
    const int64_t end = begin + fields_[field].channels;
    parts_[field * lengths_.size() + part] = tensor.slice(sketch_, begin, end);
    begin = end;
  }
}

Value Head::checked(Value x, const Channels* other) const {
  if (lengths_[0] != WINNOW_UNKNOWN) return x;
  const auto check = [&](const Channels& tensor) {
    const Message rule = Message().add("%s must have as many candidates as %s",
                                       tensor.encoding.tensor, tensors_[0].encoding.tensor);
    x = sketch_.require(x,
                        sketch_.op("Equal", {sketch_.length_of(tensor.view, 1), candidate_count()}),
                        rule.c_str());
  };
  std::for_each(tensors_.begin() + 1, tensors_.end(), check);
  if (other != nullptr) check(*other);
  return x;
}

size_t Head::index_of(std::string_view field) const {
  const auto is_it = [&](const Field& own) { return field == own.name; };
  return static_cast<size_t>(std::ranges::find_if(fields_, is_it) - fields_.begin());
}

bool Head::has(std::string_view field) const { return index_of(field) < fields_.size(); }

std::span<const Channels> Head::parts(std::string_view field) const {
  return std::span(parts_).subspan(index_of(field) * lengths_.size(), lengths_.size());
}

Value Head::gather(std::string_view field, const Survivors& survivors) const {
  Vector<Value> decoded(sketch_.allocator());
  for (const Channels& part : parts(field)) {
    const Value raw = part.gather(sketch_, survivors.of_each_level[decoded.size()]);
    decoded.push_back(part.encoding.decode(sketch_, raw));
  }
  return sketch_.concat(decoded, 1);
}

// The optimiser moves the Gather up to each level's raw tensor.
Value Head::gather(std::string_view field, Value candidates) const {
  if (const std::span all = parts(field); all.size() == 1)
    return all[0].encoding.decode(sketch_, all[0].gather(sketch_, candidates));
  Vector<Value> decoded(sketch_.allocator());
  for (const Channels& part : parts(field))
    decoded.push_back(part.encoding.decode(sketch_, part.whole(sketch_)));
  return sketch_.gather(sketch_.concat(decoded, 1), candidates, 1);
}

}  // namespace winnow::internal::tails
