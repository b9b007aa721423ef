#include "model/signatures.hpp"

#include <map>
#include <sstream>
#include <string>

namespace winnow::from_onnx {
namespace {

struct Family {
  Signature signature;
  const char* types;
};

constexpr Family kFamilies[] = {
    {{"N", "N"},
     "Abs Acos Acosh Add Asin Asinh Atan Atanh AveragePool BitShift BitwiseAnd BitwiseNot "
     "BitwiseOr BitwiseXor CausalConvWithState Ceil Celu Clip Conv ConvTranspose Cos Cosh "
     "DeformConv Det Div Einsum Elu Erf Exp Expm1 Floor GeGLU Gelu Gemm GlobalAveragePool "
     "GlobalLpPool GlobalMaxPool GroupNormalization HardSigmoid HardSwish Hardmax "
     "InstanceNormalization LRN LeakyRelu Log Log1p LogCumSumExp LogSoftmax LpNormalization LpPool "
     "MatMul Max MaxRoiPool Mean MeanVarianceNormalization Min Mish Mod Mul Neg PRelu Range "
     "Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Sub "
     "Sum SwiGLU Swish Tan Tanh ThresholdedRelu"},
    {{"Nn", "N"},
     "AffineGrid CumProd CumSum DFT GRU GroupedMatMul LSTM MaxUnpool NegativeLogLikelihoodLoss Pow "
     "RNN ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare RoiAlign RotaryEmbedding STFT SoftmaxCrossEntropyLoss"},
    {{"Nn", "Nn"}, "Attention BatchNormalization LayerNormalization LinearAttention"},
    {{"nN", "N"}, "RMSNormalization"},
    {{"Nn", "Ni"}, "MaxPool TopK"},
    {{"N", "b"}, "And Greater GreaterOrEqual Less LessOrEqual Not Or Xor"},
    {{"n", "i"}, "ArgMax ArgMin NonMaxSuppression"},
    {{"n", "w"}, "ConvInteger MatMulInteger"},
    {{"n", "n"}, "ImageDecoder Pack Unpack"},

    {{"T", "T"}, "Concat DepthToSpace Flatten Identity SpaceToDepth Transpose"},
    {{"Tn", "T"},
     "CenterCropPad Col2Im Compress Expand Gather GatherElements GatherND GridSample Reshape "
     "Resize ReverseSequence Slice Split Squeeze Tile Trilu Unsqueeze Upsample"},
    {{"TnTn", "T"}, "Pad Scatter ScatterElements ScatterND"},
    {{"TTn", "T"}, "TensorScatter"},
    {{"nT", "T"}, "Where"},
    {{"nnT", "T"}, "OneHot"},
    {{"T", "Ti"}, "Unique"},
    {{"T.", "Tn"}, "Dropout"},
    {{"T", "b"}, "Equal IsInf IsNaN OptionalHasElement RegexFullMatch"},
    {{".", "i"}, "NonZero SequenceLength Shape Size"},
    {{".", "f"}, "TfIdfVectorizer"},
    {{"s", "si"}, "StringConcat StringNormalizer StringSplit"},

    {{".", ".", "to"}, "BitCast Cast"},
    {{".T", "T"}, "CastLike"},
    {{"n", "f", "value"}, "ConstantOfShape"},
    {{"T", "T", "dtype"}, "Bernoulli EyeLike RandomNormalLike RandomUniformLike"},
    {{".", "f", "dtype"}, "RandomNormal RandomUniform"},
    {{"n", "w", "dtype"}, "Multinomial"},
    {{"n", "f", "output_datatype"}, "BlackmanWindow HammingWindow HannWindow MelWeightMatrix"},

    {{"n.T", "T", "output_dtype"}, "QuantizeLinear"},
    {{"UTU", "T", "output_dtype"}, "DequantizeLinear"},
    {{".", "n", "output_dtype"}, "DequantizePacked"},
    {{"f", "ufu"}, "DynamicQuantizeLinear"},
    {{".......T.", "T"}, "QLinearConv QLinearMatMul"},
};

using Index = std::map<std::string, Signature, std::less<>>;

Index make_index() {
  Index index;
  for (const Family& family : kFamilies) {
    std::istringstream types(family.types);
    for (std::string type; types >> type;) index[type] = family.signature;
  }
  return index;
}

}  // namespace

Signature signature_of(std::string_view type) {
  static const Index kIndex = make_index();
  const auto found = kIndex.find(type);
  return found == kIndex.end() ? Signature{} : found->second;
}

}  // namespace winnow::from_onnx
