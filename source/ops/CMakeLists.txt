# The one list of built-in operators: each one's name in the schema, and the files that it needs
# beside the runtime, relative to source/.
set(WINNOW_OPERATORS "all" CACHE STRING "The operators to build: a list of names, or all")

set(known_operators "")
set(chosen_lines "")
set(chosen_files "")
macro(winnow_operator name)
  list(APPEND known_operators ${name})
  if(WINNOW_OPERATORS STREQUAL "all" OR "${name}" IN_LIST WINNOW_OPERATORS)
    string(APPEND chosen_lines "WINNOW_OP(${name})\n")
    list(APPEND chosen_files ${ARGN})
  endif()
endmacro()

set(one_hot kernels/one_hot.cpp kernels/one_hot_plan.cpp kernels/tile_reader.cpp)
winnow_operator(OneHot ops/one_hot.cpp ${one_hot})
winnow_operator(UnravelIndex ops/unravel_index.cpp kernels/unravel.cpp kernels/unravel_plan.cpp
  kernels/tile_reader.cpp)
set(picking kernels/order.cpp kernels/picks.cpp)
set(arg_best ${picking} kernels/arg_best.cpp kernels/best_search.cpp kernels/long_rows.cpp
  kernels/short_rows.cpp)
set(top_k ${picking} kernels/column_selection.cpp kernels/key_sort.cpp kernels/row_selection.cpp
  kernels/top_k.cpp)
set(mode ${picking} kernels/best_search.cpp kernels/key_sort.cpp kernels/mode.cpp
  kernels/mode_search.cpp kernels/narrow_mode.cpp)

winnow_operator(ArgMax ops/arg_max.cpp ${arg_best})
winnow_operator(ArgMin ops/arg_max.cpp ${arg_best})
winnow_operator(TopK ops/top_k.cpp ${top_k})
winnow_operator(Mode ops/mode.cpp ${mode})

set(scans ${picking} kernels/key_scans.cpp)
set(sort ${scans} ${top_k} kernels/sort.cpp)
winnow_operator(Sort ops/sort.cpp ${sort})
winnow_operator(KthValue ops/kth_value.cpp ${scans} kernels/kth.cpp)
winnow_operator(Median ops/kth_value.cpp ${scans} kernels/kth.cpp)
winnow_operator(SearchSorted ops/search_sorted.cpp ${scans} kernels/search_sorted.cpp
  kernels/tile_reader.cpp)
winnow_operator(Unique ops/unique.cpp ${sort} kernels/grouping.cpp kernels/unique.cpp)

winnow_operator(Reshape ops/reshape.cpp)
winnow_operator(Flatten ops/reshape.cpp)
winnow_operator(Identity ops/views.cpp)
winnow_operator(Squeeze ops/views.cpp)
winnow_operator(Unsqueeze ops/views.cpp)
winnow_operator(Transpose ops/views.cpp)
winnow_operator(Expand ops/views.cpp)
winnow_operator(Slice ops/slice.cpp)
winnow_operator(Split ops/slice.cpp)
winnow_operator(Constant ops/making.cpp)
winnow_operator(ConstantOfShape ops/making.cpp)
winnow_operator(Shape ops/making.cpp)
winnow_operator(Range ops/making.cpp)
winnow_operator(Concat ops/concat.cpp)
winnow_operator(Tile ops/concat.cpp)
winnow_operator(Pad ops/pad.cpp)

set(indexing ops/index_arguments.cpp kernels/indexing.cpp kernels/row_copies.cpp)
set(non_zero kernels/marks.cpp kernels/non_zero.cpp kernels/tile_reader.cpp)
set(suppression kernels/key_sort.cpp kernels/marks.cpp kernels/order.cpp kernels/ranking.cpp
  kernels/suppression.cpp)
winnow_operator(NonMaxSuppression ops/non_max_suppression.cpp kernels/non_max_suppression.cpp
  ${suppression})
winnow_operator(NonZero ops/non_zero.cpp ${non_zero})
winnow_operator(RavelIndex ops/ravel_index.cpp ${indexing})
winnow_operator(Gather ops/gather.cpp ${indexing})
winnow_operator(GatherElements ops/gather.cpp ${indexing})
winnow_operator(GatherND ops/gather.cpp ${indexing})
set(scatter ops/scatter.cpp kernels/group_mean.cpp kernels/order.cpp kernels/row_joins.cpp ${indexing})
winnow_operator(ScatterElements ${scatter})
winnow_operator(ScatterND ${scatter})
winnow_operator(Compress ops/compress.cpp ${indexing} ${non_zero})
winnow_operator(Hardmax ops/hardmax.cpp ${arg_best} ${one_hot})

set(element_loop kernels/arithmetic.cpp kernels/conversion.cpp kernels/element_loop.cpp)
set(line_loop kernels/conversion.cpp kernels/line_kernel.cpp kernels/line_loop.cpp)
foreach(name Add Sub Mul Div Mod Min Max Neg Abs Floor Clip Exp Log Sqrt Sigmoid Equal Less
    LessOrEqual Greater GreaterOrEqual And Or Not Where Cast)
  winnow_operator(${name} ops/elementwise.cpp ${element_loop})
endforeach()
winnow_operator(DequantizeLinear ops/dequantize_linear.cpp ${element_loop})
foreach(name ReduceMax ReduceMin ReduceSum ReduceMean)
  winnow_operator(${name} ops/reduce.cpp ${arg_best} ${line_loop})
endforeach()
foreach(name CumSum Softmax LogSoftmax)
  winnow_operator(${name} ops/along_axis.cpp ${line_loop})
endforeach()

winnow_operator(Sample ops/sample.cpp kernels/best_search.cpp kernels/conversion.cpp
  kernels/key_scans.cpp kernels/key_sort.cpp kernels/marks.cpp kernels/mass_search.cpp
  kernels/order.cpp kernels/row_selection.cpp kernels/sample.cpp kernels/token_weights.cpp)
winnow_operator(Detect ops/detect.cpp ${arg_best} ${suppression} kernels/detect.cpp
  kernels/row_sieve.cpp)
winnow_operator(ResizeArgMax ops/resize_arg_max.cpp kernels/bilinear.cpp kernels/conversion.cpp
  kernels/resize_arg_max.cpp)
winnow_operator(CtcGreedy ops/ctc_greedy.cpp ${arg_best})

foreach(name IN LISTS WINNOW_OPERATORS)
  if(NOT name STREQUAL "all" AND NOT name IN_LIST known_operators)
    list(JOIN known_operators ", " names)
    message(FATAL_ERROR "WINNOW_OPERATORS names '${name}', but the operators are: ${names}")
  endif()
endforeach()

list(REMOVE_DUPLICATES chosen_files)
list(TRANSFORM chosen_files PREPEND ${PROJECT_SOURCE_DIR}/source/)
set(kernel_files ${chosen_files})
list(FILTER kernel_files INCLUDE REGEX "/source/kernels/[^/]*$")
# In inlined vector code these few checks triple the build's time, and find little that the others
# don't.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  set_source_files_properties(${kernel_files} TARGET_DIRECTORY winnow_objects PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
    "-fno-sanitize-address-use-after-scope;-fno-sanitize=null,object-size,vptr,pointer-overflow")
endif()
# Kernels compare every element, and tracing that tells a fuzzer nothing.
if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  set_source_files_properties(${kernel_files} TARGET_DIRECTORY winnow_objects PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp,stack-depth)
endif()
file(CONFIGURE OUTPUT chosen_ops.inc CONTENT "${chosen_lines}")
target_sources(winnow_objects PRIVATE arguments.cpp built_ins.cpp ${chosen_files})
target_include_directories(winnow_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
