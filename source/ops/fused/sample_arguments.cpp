#include "ops/fused/sample_arguments.hpp"

namespace winnow::internal::sample {
namespace {

void check_setting_shape(const Call& call, Setting setting, const Shape& rows) {
  const size_t input = kFirstSetting + static_cast<size_t>(setting);
  const Tensor& values = call.input(input);
  const bool may_be_shared = setting != Setting::uniform;
  if (!call.has_input(input) || values.shape == rows) return;
  if (values.count() == 1 && (may_be_shared || rows.count() == 1)) return;
  reject("%s must %shave the shape %s, one value for each row of logits, but has %s",
         rule_of(setting).name, may_be_shared ? "be a single value or " : "",
         describe(rows).c_str(), describe(values.shape).c_str());
}

void check_list_shape(const Call& call, Input input, const char* name, const Shape& rows) {
  if (!call.has_input(input)) return;
  Shape leading = call.input(input).shape;
  if (leading.rank() > 0) {
    leading.erase(leading.rank() - 1);
    if (leading.rank() == 0 || leading == rows || (leading.count() == 1 && rows.count() == 1))
      return;
  }
  reject("%s has the shape %s, but must be a list [n], or have n after the rows' shape, %s", name,
         describe(call.input(input).shape).c_str(), describe(rows).c_str());
}

int64_t list_length(const Tensor& lists) { return lists.shape[lists.rank() - 1]; }

// A word for each token is a mask that was never packed, and would allow the wrong tokens.
void check_bitmask_shape(const Tensor& allowed, int64_t length) {
  const int64_t words = list_length(allowed);
  if (words >= divide_up(length, 32) && (words != length || length <= 2)) return;
  reject("allowed must have %" PRId64 " words of 32 bits for %" PRId64
         " logits, but has the shape %s; pack one bit for each logit",
         divide_up(length, 32), length, describe(allowed.shape).c_str());
}

void check_setting(Setting setting, double value, const Message& place) {
  const SettingRule& rule = rule_of(setting);
  if (rule.allows(value)) return;
  reject("%s = %s%s %s", rule.name, describe(value).c_str(), place.c_str(), rule.demand);
}

void check_tokens(const RowList& tokens, const char* name, int64_t row, int64_t length) {
  for (int64_t i = 0; i < tokens.length; ++i) {
    if (tokens.integer(i) < length) continue;
    reject("%s has %s at position %" PRId64 " of row %" PRId64 ", but there are %" PRId64
           " tokens; remove it, or pad a signed list with -1",
           name, describe_integer(tokens.dtype, tokens.data + i * tokens.step).c_str(), i, row,
           length);
  }
}

}  // namespace

void check_shapes(const Call& call, const Shape& rows, int64_t length) {
  for (size_t i = 0; i < kSettingCount; ++i)
    check_setting_shape(call, static_cast<Setting>(i), rows);
  check_list_shape(call, kHistory, "history", rows);
  check_list_shape(call, kBiasTokens, "bias_tokens", rows);
  check_list_shape(call, kBiasValues, "bias_values", rows);
  check_list_shape(call, kAllowed, "allowed", rows);
  if (call.has_input(kBiasTokens) != call.has_input(kBiasValues) ||
      (call.has_input(kBiasTokens) &&
       list_length(call.input(kBiasTokens)) != list_length(call.input(kBiasValues)))) {
    reject("bias_tokens and bias_values must come together, as lists of one length");
  }
  if (call.has_input(kAllowed)) check_bitmask_shape(call.input(kAllowed), length);
}

SampleRequest read_request(const Call& call, const schema::Sample& attributes) {
  SampleRequest request{{{0, attributes.temperature(), static_cast<double>(attributes.top_k()),
                          attributes.top_p(), attributes.min_p(), attributes.repetition_penalty(),
                          attributes.presence_penalty(), attributes.frequency_penalty()}},
                        {},
                        attributes.temperature_last(),
                        call.input(kHistory),
                        call.input(kBiasTokens),
                        call.input(kBiasValues),
                        call.input(kAllowed)};
  for (size_t i = 0; i < kSettingCount; ++i) {
    const Tensor& input = call.input(kFirstSetting + i);
    const bool is_input = input.dtype != WINNOW_NONE;
    if (is_input && input.count() != 1) {
      request.of_each_row[i] = &input;
      continue;
    }
    if (is_input) request.shared.values[i] = load_real(input.dtype, input.data);
    if (!is_input || !attributes.skip_bad_rows())
      check_setting(static_cast<Setting>(i), request.shared.values[i], {});
  }
  return request;
}

void reject_row(const SampleRequest& request, const SamplePlan::Failure& failure, int64_t length) {
  const RowRequest row = request.of_row(failure.row);
  switch (failure.status) {
    case RowStatus::bad_setting:
      for (size_t i = 0; i < kSettingCount; ++i) {
        check_setting(static_cast<Setting>(i), row.settings.values[i],
                      Message().add(" at position %" PRId64, failure.row));
      }
      break;
    case RowStatus::bad_list:
      check_tokens(row.bias_tokens, "bias_tokens", failure.row, length);
      check_tokens(row.history, "history", failure.row, length);
      reject("bias_values has a NaN in row %" PRId64, failure.row);
    case RowStatus::nan_logit:
      reject("row %" PRId64 " of logits has a NaN", failure.row);
    default:
      break;
  }
  reject("row %" PRId64 " of logits has nothing but -inf%s%s; skip_bad_rows lets the others go on",
         failure.row, row.allowed.length > 0 ? " and tokens that are not allowed" : "",
         row.bias_tokens.length > 0 ? ", once bias_values are added" : "");
}

}  // namespace winnow::internal::sample
